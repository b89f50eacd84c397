import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, proseOf, REPOSITORY, textOf } from './pages.ts';

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page) =>
  [
    ...proseOf(page)
      .replace(/`.*?`/g, '')
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([link, file, anchor]) => ({
    link,
    anchor,
    target: file ? join(dirname(page), file) : page,
  }));

test.each([...PAGES, 'CHANGELOG.md', 'CONTRIBUTING.md', 'docs/reference/README.md'])(
  'the links of %s lead somewhere',
  (page) => {
    const leads = ({ target, anchor }) =>
      existsSync(join(REPOSITORY, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
    expect(linksOf(page).flatMap((one) => (leads(one) ? [] : one.link))).toEqual([]);
  },
);

test('the README leads to every page', () => {
  const linked = linksOf('README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

test('every message of docs/troubleshooting.md is one that Saltern prints', () => {
  const source = readdirSync(join(REPOSITORY, 'packages'), { recursive: true })
    .filter((path) => /\/src\/.*(?<!\.test)\.(tsx?|py|sh)$/.test(path))
    .map((path) => textOf(`packages/${path}`).replaceAll('\\', ''))
    .join('\n');
  const headings = [...textOf('docs/troubleshooting.md').matchAll(/^### (.*)$/gm)].map(([, heading]) => heading);
  const messages = headings.flatMap((heading) => [...heading.matchAll(/`(.*?)`/g)].map(([, message]) => message));
  expect(messages.length).toBeGreaterThanOrEqual(headings.length);
  expect(messages.filter((message) => !source.includes(message))).toEqual([]);
});

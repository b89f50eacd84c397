import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const REPOSITORY = resolve(import.meta.dirname, '../..');

const FENCE = /^( *)(`{3,})(\w*)\n(.*?)^\1\2$/gms;

/** The pages that are written by hand, by their paths in the repository. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(REPOSITORY, 'docs'), { recursive: true })
    .filter((path) => path.endsWith('.md') && !path.startsWith('reference/'))
    .map((path) => `docs/${path}`),
];

export const textOf = (page) => readFileSync(join(REPOSITORY, page), 'utf8');
export const proseOf = (page) => textOf(page).replace(FENCE, '');

/** A page's blocks of code. A file's `path` is in a comment on its first line. */
export function blocksOf(page) {
  const whole = textOf(page);
  return [...whole.matchAll(FENCE)].map(({ 1: indent, 3: language, 4: body, index }) => {
    const text = body.replace(new RegExp(`^${indent}`, 'gm'), '');
    const path = /^(?:#!.*\n)?(?:#|\/\/|\{#-?) (\S*[/.]\S+?)[:,]?(?: .*)?$/m.exec(text.split('\n', 2).join('\n'))?.[1];
    return { language, text, path, place: `${page}:${whole.slice(0, index).split('\n').length}` };
  });
}

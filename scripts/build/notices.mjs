// Collects the licence notices of every library that has code in a bundle.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const LIBRARY_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)\b(?!.*\.[cm]?[jt]s$)/i;
const README_SECTION = /^#+ *licen[cs]e\b.*\n([\s\S]*?)(?=^# |^## |(?![\s\S]))/im;

const textsIn = (folder, pattern) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && pattern.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), 'utf8').replaceAll('\r\n', '\n').trim());

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = textsIn(folder, NOTICE_FILE);
  // A few libraries have their notice in the README, or only name their licence.
  if (texts.length === 0)
    texts.push(
      textsIn(folder, /^readme/i)[0]
        ?.match(README_SECTION)?.[1]
        .trim(),
    );
  if (!license && !texts[0]) throw new Error(`${name} is bundled, but states no licence`);
  const heading = [`${name} ${version}`, license && `Licence: ${license}`, author && `By ${author.name ?? author}`];
  return [heading.filter(Boolean).join('\n'), ...texts].filter(Boolean).join('\n\n');
}

/** `plugin` notes the libraries of each bundle that it is given to, and `text` then has their notices. */
export function collectNotices(root) {
  // Each bundle has a few of the bundler's own functions.
  const folders = new Set([join(root, 'node_modules/rolldown')]);
  const plugin = {
    name: 'notices',
    renderChunk(_code, { moduleIds }) {
      // Saltern itself may be built below some node_modules.
      for (const id of moduleIds) {
        const folder = id.startsWith(root) && LIBRARY_FOLDER.exec(id.slice(root.length))?.[0];
        if (folder) folders.add(join(root, folder));
      }
    },
  };
  const text = () => {
    const notices = [...new Set([...folders].map(noticeOf))].sort();
    return `${['Saltern is built with these libraries.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
  };
  return { plugin, text };
}

// Finds the licences of Node and of the libraries beside it, and lists what a package holds.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { filesUnder, Refusal, write } from './tools.mjs';

const RULE = `\n\n${'-'.repeat(80)}\n\n`;
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** conda keeps most licences in its cache, and not beside the programs. */
function condaParts(prefix, packed) {
  const records = readdirSync(join(prefix, 'conda-meta')).filter((name) => name.endsWith('.json'));
  return records.sort().flatMap((record) => {
    const {
      name,
      version,
      license,
      files,
      extracted_package_dir: cached,
    } = readJson(join(prefix, 'conda-meta', record));
    const paths = files.map((file) => `node/${file}`).filter((path) => packed.includes(path));
    if (paths.length === 0) return [];
    if (!existsSync(cached))
      throw new Refusal(`The licence of ${name} was in ${cached}, which is gone. Install that Node again.`);
    const folder = join(cached, 'info/licenses');
    const texts = [
      ...(existsSync(folder) ? filesUnder(folder).map((file) => join(folder, file)) : []),
      ...files.filter((file) => file.startsWith('share/licenses/')).map((file) => join(prefix, file)),
    ];
    return [{ name: `${name} ${version}`, license, paths, texts }];
  });
}

function nodeParts(node, packed) {
  const prefix = join(node, '../..');
  if (existsSync(join(prefix, 'conda-meta'))) return condaParts(prefix, packed);
  const places = ['share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE', 'LICENSE'].map((path) => join(prefix, path));
  const text = places.find((path) => existsSync(path));
  if (!text) throw new Refusal(`Node's licence must be packed with it, and is at none of ${places.join(', ')}`);
  const paths = packed.filter((path) => path.startsWith('node/'));
  return [{ name: 'Node.js', license: 'MIT, with parts under the others in node/LICENSE', paths, texts: [text] }];
}

function libraryParts(root, packed) {
  const manifests = packed.filter((path) => /^node_modules\/.*\/package\.json$/.test(path));
  return manifests.map((manifest) => {
    const { name, version, license } = readJson(join(root, manifest));
    const paths = packed.filter((path) => path.startsWith(`${dirname(manifest)}/`));
    return { name: `${name} ${version}`, license, paths };
  });
}

function bundledParts(root) {
  const notices = readFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8').split(RULE).slice(1);
  const headings = notices.map((notice) => /^(\S+ \d\S*)\n(?:Licence: (.*))?/.exec(notice)).filter(Boolean);
  return headings.map(([, name, license]) => `  ${name}: ${license ?? 'see its notice'}`);
}

/** Writes `node/LICENSE` and `CONTENTS.txt` into the runtime, and gives the path of a copy of the latter. */
export function writeContents({ root, node, scratch, name, version, manifest }) {
  const ofNode = nodeParts(node, filesUnder(root));
  const notices = ofNode.map((part) =>
    [`${part.name}\nLicence: ${part.license}`, ...part.texts.map((path) => readFileSync(path, 'utf8').trim())].join(
      '\n\n',
    ),
  );
  write(join(root, 'node/LICENSE'), `${notices.join(RULE)}\n`);
  const packed = filesUnder(root);
  const others = [...ofNode, ...libraryParts(root, packed)];
  const paths = packed.filter((path) => !others.some((part) => part.paths.includes(path)));
  const lineOf = (path) =>
    `  ${createHash('sha256')
      .update(readFileSync(join(root, path)))
      .digest('hex')}  ${path}`;
  const sections = [
    [`The files of ${name}, with their SHA-256 sums, by part and licence.`],
    ...[{ name: `saltern ${version}`, license: manifest.license, paths }, ...others].map((part) => [
      `${part.name}: ${part.license}`,
      ...part.paths.map(lineOf),
    ]),
    ['Built into dist/, with their notices in dist/THIRD-PARTY-NOTICES.txt:', ...bundledParts(root)],
  ];
  const copy = join(scratch, `${name}.contents.txt`);
  for (const path of [join(root, 'CONTENTS.txt'), copy])
    write(path, `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`);
  return copy;
}

// Reads descriptions and limits from the source's text, where they cost a running Saltern nothing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

// This file and its bundle in node_modules/.cache both lie two folders below the repository.
const sourceOf = (file) => readFileSync(join(import.meta.dirname, '../../packages', file), 'utf8');

const COMMENT = String.raw`/\*\*((?:(?!\*/)[^])*)\*/\n *`;
const textOf = (comment) => comment.replace(/^ *\* ?/gm, '').trim();

function find(pattern, text, file) {
  const match = new RegExp(pattern, 'm').exec(text);
  if (!match) throw new Error(`The reference finds nothing for /${pattern}/ in packages/${file}`);
  return match;
}

/** The comment of a top-level constant, function or class. */
export function commentOf(file, name) {
  return textOf(
    find(String.raw`^${COMMENT}(?:export )?(?:async )?(?:const|function|class) ${name}\b`, sourceOf(file), file)[1],
  );
}

/** The text of a top-level table or interface. */
function declarationOf(file, name) {
  return find(
    String.raw`^(?:export )?(?:const|interface|type) ${name}\b([^]*?)^(?:\}|[\])].*;$)`,
    sourceOf(file),
    file,
  )[1];
}

/** The comment of one member of a top-level table or interface. */
export function memberCommentOf(file, declaration, name) {
  const member = String.raw`^  ${COMMENT}(?://.*\n *)?(?:readonly )?${name}\b`;
  return textOf(find(member, declarationOf(file, declaration), file)[1]);
}

/** The entries of a table that start with a quoted name, as `['json', json]` does. Each must have a comment. */
export function entriesOf(file, table) {
  const entry = new RegExp(String.raw`(?:${COMMENT})?(?<=\n +)(?:\[|\w+\()'([^']+)'((?:, '[^']+')*)`, 'g');
  return [...declarationOf(file, table).matchAll(entry)].map(([, comment, name, more]) => {
    if (!comment) throw new Error(`'${name}' in packages/${file} needs a comment for the reference`);
    return { name, otherNames: more.match(/(?<=')[^', ]+(?=')/g) ?? [], description: textOf(comment) };
  });
}

/** The value of a constant that is a number, or a product of numbers and their powers. */
export function constantOf(file, name) {
  const [, product] = find(String.raw`\b${name} = ([\d_* ]+)(?:[;)]|$)`, sourceOf(file), file);
  const powers = product
    .replaceAll('_', '')
    .split(' * ')
    .map((factor) => factor.split(' ** '));
  return powers.reduce((total, [base, exponent = 1]) => total * base ** exponent, 1);
}

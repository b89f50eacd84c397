// Turns a command's help into a man page.
import { parseHelp } from './help-text.mjs';

/** Nothing in it can be taken for a request or an escape. */
const roff = (text) =>
  `\\&${text
    .replaceAll('\\', '\\e')
    .replaceAll('-', '\\-')
    .replace(
      /[^\0-\x7f]/gu,
      (character) => `\\[u${character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}]`,
    )}`;

function linesOf({ title, entries, text }) {
  const body = entries?.flatMap(([term, meaning]) => ['.TP', `.B ${roff(term)}`, roff(meaning)]) ?? [roff(text)];
  return [title ? `.SH ${title.toUpperCase()}` : '.PP', ...body];
}

export function manPage({ name, summary, help, seeAlso, version, time }) {
  const { usage, blocks } = parseHelp(help);
  // Only `saltern` is on PATH, whatever name the help uses.
  const synopsis = usage.replace(/^.*?(?= [[<]|$)/m, name.replace('-', ' '));
  const body = blocks.flatMap(linesOf);
  const lines = [
    `.TH ${name.toUpperCase()} 1 ${new Date(time * 1000).toISOString().slice(0, 10)} "Saltern ${version}"`,
    ...['.SH NAME', `${name} \\- ${roff(summary)}`, '.SH SYNOPSIS', roff(synopsis)],
    ...(body[0] === '.PP' ? ['.SH DESCRIPTION', ...body.slice(1)] : body),
    ...['.SH SEE ALSO', seeAlso.map((page) => `\\fB${roff(page)}\\fP(1)`).join(', ')],
  ];
  return `${lines.join('\n')}\n`;
}

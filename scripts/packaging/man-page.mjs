// Turns a command's help into a man page.

/** Nothing in it can be taken for a request or an escape. */
const roff = (text) =>
  `\\&${text
    .replaceAll('\\', '\\e')
    .replaceAll('-', '\\-')
    .replace(
      /[^\0-\x7f]/gu,
      (character) => `\\[u${character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}]`,
    )}`;

/** A line of a section is a term and its meaning, more of that meaning, or plain text. */
function entryOf(line) {
  const [, term, meaning] = /^ {2}(\S.*?)(?: {2,}(.*))?$/.exec(line) ?? [];
  return term ? ['.TP', `.B ${roff(term)}`, roff(meaning ?? '')] : [roff(line.trim())];
}

function paragraphOf(paragraph) {
  const [first, ...rest] = paragraph.split('\n');
  if (!/^[A-Z][\w ]*:$/.test(first)) return ['.PP', ...[first, ...rest].map((line) => roff(line.trim()))];
  return [`.SH ${first.slice(0, -1).toUpperCase()}`, ...rest.flatMap(entryOf)];
}

export function manPage({ name, summary, help, seeAlso, version, time }) {
  const [usage, ...paragraphs] = help.trim().split(/\n{2,}/);
  // Only `saltern` is on PATH, whatever name the help uses.
  const synopsis = usage.replace(/^Usage: .*?(?= [[<]|$)/m, name.replace('-', ' '));
  const body = paragraphs.flatMap(paragraphOf);
  const lines = [
    `.TH ${name.toUpperCase()} 1 ${new Date(time * 1000).toISOString().slice(0, 10)} "Saltern ${version}"`,
    ...['.SH NAME', `${name} \\- ${roff(summary)}`, '.SH SYNOPSIS', roff(synopsis)],
    ...(body[0] === '.PP' ? ['.SH DESCRIPTION', ...body.slice(1)] : body),
    ...['.SH SEE ALSO', seeAlso.map((page) => `\\fB${roff(page)}\\fP(1)`).join(', ')],
  ];
  return `${lines.join('\n')}\n`;
}

// Reads a command's help, for the man pages and the reference.

/** A line that is indented by two starts a term. One that is indented further goes on with its meaning. */
function entriesOf(lines) {
  const entries = [];
  for (const line of lines) {
    const [, term, meaning = ''] = /^ {2}(\S.*?)(?: {2,}(.*))?$/.exec(line) ?? [];
    if (term) entries.push([term, meaning]);
    else entries.at(-1)[1] = `${entries.at(-1)[1]} ${line.trim()}`.trim();
  }
  return entries;
}

function blockOf(paragraph) {
  const lines = paragraph.split('\n');
  const title = /^[A-Z][\w ]*:$/.test(lines[0]) ? lines.shift().slice(0, -1) : undefined;
  if (/^ {2}\S/.test(lines[0])) return { title, entries: entriesOf(lines) };
  return { title, text: lines.map((line) => line.trim()).join(' ') };
}

/** The usage line, and a block for each later paragraph: perhaps a `title`, and either `text` or `entries`. */
export function parseHelp(help) {
  const [usage, ...paragraphs] = help.trim().split(/\n{2,}/);
  return { usage: usage.replace(/^Usage: /, ''), blocks: paragraphs.map(blockOf) };
}

import { type EditedLines, type Line, type TextFile, textOf } from '@saltern/kit';
import { splitWords } from '@saltern/values';
import { type AptSource, formatSourceLine, parseSourceLine } from './source-line.ts';

/** A source where it stands in a file. */
export interface PlacedSource extends AptSource {
  readonly file: TextFile;
  readonly line: string;
  /** The lines of the file with this source changed or left out, and every other as it was. */
  replacedBy(source: AptSource | undefined): EditedLines;
}

/** The deb822 fields whose names are not those of the one-line options. */
const FIELD_OF_OPTION = new Map([
  ['arch', 'Architectures'],
  ['lang', 'Languages'],
  ['target', 'Targets'],
]);
const OPTION_OF_FIELD = new Map(Array.from(FIELD_OF_OPTION, ([option, field]) => [field.toLowerCase(), option]));
const OWN_FIELDS = ['types', 'uris', 'suites', 'components', 'enabled'];

const isDeb822 = ({ path }: TextFile): boolean => path.endsWith('.sources');
const isBlank = (line: Line | string | undefined): boolean => line !== undefined && textOf(line).trim() === '';

/** The field that each line belongs to, in lower case; none for a comment. */
function fieldsByLine(stanza: EditedLines): (string | undefined)[] {
  let field: string | undefined;
  return stanza.map(textOf).map((text) => {
    if (text.startsWith('#')) return undefined;
    if (!/^\s/.test(text)) field = text.slice(0, text.indexOf(':')).trim().toLowerCase();
    return field;
  });
}

function readFields(stanza: EditedLines): Map<string, string[]> {
  const fields = new Map<string, string[]>();
  for (const [at, field] of fieldsByLine(stanza).entries()) {
    const text = textOf(stanza[at] as Line).replace(/^\S[^:]*:/, '');
    if (field !== undefined) fields.set(field, [...(fields.get(field) ?? []), ...splitWords(text)]);
  }
  return fields;
}

/** A field that has these words already keeps its lines; one with no words is removed. */
function withField(stanza: EditedLines, name: string, words: readonly string[]): EditedLines {
  if ((readFields(stanza).get(name.toLowerCase()) ?? []).join(' ') === words.join(' ')) return stanza;
  const owners = fieldsByLine(stanza);
  const first = owners.indexOf(name.toLowerCase());
  const others = stanza.filter((_line, at) => owners[at] !== name.toLowerCase());
  return words.length === 0
    ? others
    : others.toSpliced(first < 0 ? others.length : first, 0, `${name}: ${words.join(' ')}`);
}

const fieldName = (option: string): string =>
  FIELD_OF_OPTION.get(option) ?? option.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

function withSource(stanza: EditedLines, source: AptSource, old?: AptSource): EditedLines {
  const fields: [string, readonly string[]][] = [
    ['Types', [source.type]],
    ['URIs', [source.uri]],
    ['Suites', [source.dist]],
    ['Components', source.comps],
  ];
  for (const option of new Set([...(old?.options.keys() ?? []), ...source.options.keys()])) {
    const value = source.options.get(option);
    if (value !== old?.options.get(option)) fields.push([fieldName(option), value?.split(',') ?? []]);
  }
  if (source.disabled !== (old?.disabled ?? false)) fields.push(['Enabled', source.disabled ? ['no'] : []]);
  return fields.reduce((lines, [name, words]) => withField(lines, name, words), stanza);
}

/** A stanza stands for every combination of its types, URIs and suites, so it takes up to three for all but one. */
function withoutSource(stanza: EditedLines, { type, uri, dist }: AptSource): EditedLines[] {
  const rest: EditedLines[] = [];
  let narrowed = stanza;
  for (const [name, word] of Object.entries({ Types: type, URIs: uri, Suites: dist })) {
    const others = (readFields(stanza).get(name.toLowerCase()) ?? []).filter((one) => one !== word);
    if (others.length > 0) rest.push(withField(narrowed, name, others));
    narrowed = withField(narrowed, name, [word]);
  }
  return rest;
}

function sourcesOfStanza(file: TextFile, start: number, end: number): PlacedSource[] {
  const stanza = file.lines.slice(start, end);
  const fields = readFields(stanza);
  const listed = (name: string): string[] => fields.get(name) ?? [];
  const extra = [...fields].filter(([name]) => !OWN_FIELDS.includes(name));
  const options = new Map(extra.map(([name, words]) => [OPTION_OF_FIELD.get(name) ?? name, words.join(',')]));
  const disabled = /^(no|false|off|without|disable|0)$/i.test(listed('enabled').join());
  const place = (type: string, uri: string, dist: string): PlacedSource => {
    const source = { type, uri, dist, comps: listed('components'), options, disabled, comment: '' };
    const replacedBy = (next: AptSource | undefined): EditedLines => {
      const stanzas = [...withoutSource(stanza, source), ...(next ? [withSource(stanza, next, source)] : [])];
      const lines = stanzas.flatMap((one, at) => (at > 0 ? ['', ...one] : one));
      const gap = lines.length === 0 && isBlank(file.lines[end]) ? 1 : 0;
      return [...file.lines.slice(0, start), ...lines, ...file.lines.slice(end + gap)];
    };
    return { ...source, file, line: formatSourceLine(source), replacedBy };
  };
  return listed('types').flatMap((type) =>
    listed('uris').flatMap((uri) => listed('suites').map((dist) => place(type, uri, dist))),
  );
}

function sourceOfLine(file: TextFile, { text, end }: Line, at: number): PlacedSource[] {
  const source = parseSourceLine(text);
  const replacedBy = (next: AptSource | undefined): EditedLines =>
    file.lines.toSpliced(at, 1, ...(next ? [{ text: formatSourceLine(next), end }] : []));
  return source ? [{ ...source, file, line: text, replacedBy }] : [];
}

export function sourcesIn(file: TextFile): PlacedSource[] {
  const { lines } = file;
  if (!isDeb822(file)) return lines.flatMap((line, at) => sourceOfLine(file, line, at));
  const breaks = [-1, ...lines.flatMap((line, at) => (isBlank(line) ? at : [])), lines.length];
  return breaks.slice(1).flatMap((end, at) => sourcesOfStanza(file, (breaks[at] as number) + 1, end));
}

/** The lines of a file with one more source at their end. */
export function withNewSource(file: TextFile, lines: EditedLines, source: AptSource): EditedLines {
  if (!isDeb822(file)) return [...lines, formatSourceLine(source)];
  const gap = lines.length > 0 && !isBlank(lines.at(-1)) ? [''] : [];
  return [...lines, ...gap, ...withSource(source.comment ? [source.comment] : [], source)];
}

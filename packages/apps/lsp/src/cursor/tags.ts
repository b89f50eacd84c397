/** A Jinja tag, by its offsets in the text. */
export interface Tag {
  readonly kind: '{' | '%' | '#';
  readonly start: number;
  readonly end: number;
  readonly isClosed: boolean;
}

/** In a masked text, these stand for what a tag takes up and for what it prints. */
export const [SILENT, PRINTED] = ['\ue000', '\ue001'];

const CLOSERS = { '{': '}}', '%': '%}', '#': '#}' };

function search(text: string, pattern: RegExp, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? text.length;
}

/** The tags of a text that may be half typed, and which the real lexer would refuse. One left open ends with its line. */
export function tagsIn(text: string): Tag[] {
  const tags: Tag[] = [];
  const lastCommentEnd = text.lastIndexOf('#}');
  for (let start = search(text, /\{[{%#]/g, 0); start < text.length; ) {
    const kind = text[start + 1] as Tag['kind'];
    const ends = { '{': /\}\}|\{[{%]/g, '%': /%\}|\{%/g, '#': start < lastCommentEnd ? /#\}/g : /[\r\n]/g };
    const found = search(text, ends[kind], start + 2);
    const isClosed = text.startsWith(CLOSERS[kind], found);
    const end = isClosed ? found + 2 : Math.min(found, search(text, /[\r\n]/g, start));
    tags.push({ kind, start, end, isClosed });
    const isRaw = /^\{%[-+]?\s*raw\b/.test(text.slice(start, end));
    start = search(text, isRaw ? /\{%[-+]?\s*endraw\b/g : /\{[{%#]/g, end);
  }
  return tags;
}

/** The text without its Jinja, at the same offsets. */
export function masked(text: string, tags: readonly Tag[]): string {
  let [result, done] = ['', 0];
  for (const { kind, start, end } of tags) {
    const blank = text.slice(start, end).replace(/[^\r\n]/g, SILENT);
    result +=
      text.slice(done, start) + (kind === '{' ? blank.replace(/^.*/, (own) => PRINTED.repeat(own.length)) : blank);
    done = end;
  }
  return (result + text.slice(done)).replace(/^\ufeff/, SILENT);
}

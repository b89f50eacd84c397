import type { ReadContext } from '@saltern/kit';

const BUILT_IN = new Set(
  ': [ [[ case cd declare echo exit export false for local printf read readonly return set test true typeset'.split(
    ' ',
  ),
);
const BEFORE_PROGRAM = /^(?:[!{}]|if|then|elif|else|fi|while|until|do|done|esac)$|^[A-Za-z_]\w*\+?=/;

const OUTSIDE_QUOTES = /'[^']*'|\\.|[$<>]\(|<<<|<<-?|[<>]&|&>|>\||[^'"`\\$<>&|;()#\s]+|./sy;
const INSIDE_QUOTES = /\\[$`"\\\n]|\$\(|[^"`\\$]+|./sy;

/** The line itself, or a substitution in it. */
interface Level {
  readonly closer?: string;
  words: string[];
  word?: string;
  isQuoted?: boolean;
  /** The redirection whose target the next word is. */
  redirection?: string;
}

/** The programs that a POSIX shell starts for a line, with their arguments as far as the line spells them. */
export function programsOf(line: string): string[][] {
  const programs: string[][] = [];
  const outer: Level[] = [];
  const documentEnds: string[] = [];
  let level: Level = { words: [] };
  let at = 0;

  function endWord(): void {
    const { word, words, redirection } = level;
    if (word === undefined) return;
    if (redirection === '<<' || redirection === '<<-') documentEnds.push(word);
    else if (redirection === undefined && (words.length > 0 || !BEFORE_PROGRAM.test(word))) words.push(word);
    level.word = level.redirection = undefined;
  }
  function endCommand(): void {
    endWord();
    if (level.words.length > 0 && !BUILT_IN.has(level.words[0] as string)) programs.push(level.words);
    level.words = [];
  }
  function takeLine(): string {
    const [start, end] = [at, line.indexOf('\n', at)];
    at = end < 0 ? line.length : end;
    return line.slice(start, at);
  }
  function skipDocuments(): void {
    for (const end of documentEnds.splice(0)) {
      for (let isOver = false; !isOver && at < line.length; at++) isOver = takeLine().trimStart() === end;
    }
  }
  function append(text: string): void {
    level.word = (level.word ?? '') + text;
  }

  while (at < line.length) {
    const pattern = level.isQuoted ? INSIDE_QUOTES : OUTSIDE_QUOTES;
    pattern.lastIndex = at;
    const token = pattern.exec(line)?.[0] as string;
    at += token.length;
    if (token === level.closer && !level.isQuoted) {
      endCommand();
      level = outer.pop() as Level;
    } else if (token === '`' || token === '$(' || (!level.isQuoted && /^[<>]\($/.test(token))) {
      append('');
      outer.push(level);
      level = { closer: token === '`' ? '`' : ')', words: [] };
    } else if (token === '"') {
      append('');
      level.isQuoted = !level.isQuoted;
    } else if (/^\\./s.test(token)) {
      if (token !== '\\\n') append(token.slice(1));
    } else if (level.isQuoted) append(token);
    else if (token.startsWith("'")) append(token.slice(1, -1));
    else if (token === '#' && level.word === undefined) takeLine();
    else if (/^&?[<>]/.test(token)) {
      if (/^\d+$/.test(level.word ?? '')) level.word = undefined;
      endWord();
      level.redirection = token;
    } else if (/^[\n;&|()]$/.test(token)) {
      endCommand();
      if (token === '\n') skipDocuments();
    } else if (/^\s$/.test(token)) endWord();
    else append(token);
  }
  for (level of [level, ...outer]) endCommand();
  return programs;
}

/** A shell gets a sealed value in private, but shows it to every user if the line makes it a program's argument. */
export function warnOfShownSecrets({ host: { showsSecret }, log }: ReadContext, line: string): void {
  for (const [program] of showsSecret ? programsOf(line).filter(showsSecret) : [])
    log.warn(`Every user can read a sealed value among the arguments of '${program}'. Hand it over by env or stdin.`);
}

import { type Chunk, type Context, type HighData, keyOf, redactorOf } from '@saltern/engine';
import { SOURCE_KEY } from '@saltern/jobs';
import { type Blame, loadBlame, readTreeText } from '@saltern/tree';
import { type Mapping, mapping, timerMs } from '@saltern/values';
import { type Passage, Passages } from './passages.ts';

interface FailedRun {
  readonly results: Mapping;
  readonly failures: readonly Chunk[];
  readonly high: HighData;
  /** The templates as they were rendered, by `saltenv:path`. */
  readonly texts: ReadonlyMap<string, string | undefined>;
}

/** So that a git which hangs is ended before the job is. */
const GRACE_MS = 1000;
const FILES_AT_ONCE = 4;
/** For one state, which thousands of files could extend. */
const MOST_PASSAGES = 10;

const fileKeyOf = ({ saltenv, file }: Passage): string => `${saltenv}:${file}`;

async function blameOf({ saltenv, file }: Passage, rendered: string, context: Context): Promise<Blame | undefined> {
  const { files, settings } = context;
  // To git, a lone carriage return ends no line.
  if (/\r(?!\n)/.test(rendered) || (await readTreeText(files, saltenv, file)) !== rendered) return undefined;
  if (files.blame) return files.blame(saltenv, file);
  const found = await files.find(saltenv, file);
  return found && (await loadBlame()).blameOf(found, settings.git_blame_timeout);
}

/** Of as many of the files as can be had in time. */
async function blamesOf(passages: readonly Passage[], { texts }: FailedRun, context: Context) {
  const blames = new Map<string, Blame | undefined>();
  const waiting = [...new Map(passages.map((passage) => [fileKeyOf(passage), passage]))].reverse();
  async function work(): Promise<void> {
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const [key, passage] = next;
      const rendered = texts.get(key);
      if (rendered !== undefined) blames.set(key, await blameOf(passage, rendered, context).catch(() => undefined));
    }
  }
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, timerMs(context.settings.git_blame_timeout * 1000 + GRACE_MS));
  });
  await Promise.race([Promise.all(Array.from({ length: FILES_AT_ONCE }, work)), late]);
  clearTimeout(timer);
  waiting.length = 0;
  return blames;
}

/** Gives the newest change to some lines, in time that does not grow with the file. */
function newestIn(blame: Blame = []): (passage: Passage) => Blame[number] | undefined {
  const ages: number[] = [];
  for (const [age, { lines }] of blame.entries())
    for (const [first, last] of lines) for (let line = first; line <= last; line++) ages[line] ??= age;
  return ({ stretches }) => {
    const own = stretches.flatMap(([first, last]) => ages.slice(first, last + 1));
    return blame[own.reduce((newest, age) => Math.min(newest, age), Infinity)];
  };
}

/** Adds to the result of each failed state where it was written, and the commit that last changed those lines. */
export async function addSources(run: FailedRun, context: Context): Promise<void> {
  const finder = new Passages(run.high);
  const found = run.failures.map((chunk) => [keyOf(chunk), finder.of(chunk).slice(0, MOST_PASSAGES)] as const);
  const all = found.flatMap(([, passages]) => passages);
  const blames = await blamesOf(all, run, context);
  const lookups = new Map(Array.from(blames, ([key, blame]) => [key, newestIn(blame)]));
  const redactor = redactorOf(context);

  function shown(passage: Passage): Mapping {
    const { role, file, line } = passage;
    const change = lookups.get(fileKeyOf(passage))?.(passage);
    const commit = change?.commit && {
      ...change.commit,
      author: redactor.text(change.commit.author),
      subject: redactor.text(change.commit.subject),
    };
    return mapping({
      role,
      file: redactor.text(file),
      line,
      commit,
      uncommitted: change && !commit ? true : undefined,
    });
  }

  for (const [key, passages] of found) {
    const result = run.results.get(key) as Mapping;
    if (passages.length > 0 && result.get('result') === false) result.set(SOURCE_KEY, passages.map(shown));
  }
}

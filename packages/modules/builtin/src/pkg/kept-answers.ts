import { defineFact, type ExpectedState, expectedStates, type ReadContext } from '@saltern/kit';
import { isMapping, UserError } from '@saltern/values';
import { repoArgs } from './arguments.ts';
import { lastRefresh } from './last-refresh.ts';
import type { PackageManager, RepoChoice } from './manager.ts';
import { optionsKey } from './options-key.ts';

/** They have to fit on one command line. */
const MOST_NAMES_AHEAD = 500;

/** No pattern, version or architecture, so that it can add to a listing only its own line. */
const PLAIN_NAME = /^\w[\w.+-]*(?<!-)$/;

const shelf = defineFact({
  stamp: (_context, { manager }: { manager: PackageManager; question: string }) => manager.answersStamp?.(),
  identify: ({ question }) => question,
  read: () => new Map<string, unknown>(),
});

/** What the manager has answered to a question since anything last changed that it goes by. */
const answersTo = <T>(context: ReadContext, manager: PackageManager, question: string) =>
  shelf(context, { manager, question: `${context.shared(lastRefresh).count} ${question}` }) as Map<string, T>;

/** An answer that takes the manager's whole start-up is asked for once. */
export async function keptAnswer<T>(
  context: ReadContext,
  manager: PackageManager,
  question: string,
  ask: () => Promise<T>,
): Promise<T> {
  const known = answersTo<T>(context, manager, question);
  if (!known.has('')) known.set('', await ask());
  return known.get('') as T;
}

/** The packages of which a state is going to want the newest version. Its arguments have not been checked yet. */
function floatingIn({ module, fun, name, args }: ExpectedState): string[] {
  if (module !== 'pkg' || (fun !== 'latest' && fun !== 'installed')) return [];
  const pkgs = args?.get('pkgs');
  const pairs = Array.isArray(pkgs)
    ? pkgs.flatMap((item) => (isMapping(item) ? [...item] : [[item, null]]))
    : [[name, args?.get('version')]];
  return pairs.flatMap(([named, spec]) =>
    typeof named === 'string' && PLAIN_NAME.test(named) && (fun === 'latest' || spec === 'latest') ? named : [],
  );
}

/** The first read is for the whole run. After that each name that is asked for earns two ahead, which keeps the work linear. */
const readingAhead = (): { allowance: number; states?: readonly ExpectedState[]; names: string[] } => ({
  allowance: MOST_NAMES_AHEAD,
  names: [],
});

function namesAhead(context: ReadContext, asked: readonly string[], known: ReadonlyMap<string, unknown>): string[] {
  const [ahead, states] = [context.shared(readingAhead), expectedStates(context)];
  if (ahead.states !== states) Object.assign(ahead, { states, names: [...new Set(states.flatMap(floatingIn))] });
  const at = ahead.names.findIndex((name) => asked.includes(name));
  if (at < 0) return [];
  const count = asked.length + Math.min(ahead.allowance, MOST_NAMES_AHEAD);
  const names = ahead.names.length <= count ? ahead.names : ahead.names.slice(at, at + count);
  ahead.allowance = 0;
  return names.filter((name) => !known.has(name) && !asked.includes(name));
}

/** To dnf, `a-1.2` may be that version of `a`, which it then lists although `a` alone would get another. */
const mayBeMistaken = (name: string, unanswered: readonly string[]): boolean =>
  unanswered.some((other) => other.startsWith(name) && /^(-\d|\.)/.test(other.slice(name.length)));

async function candidatesOf(
  context: ReadContext,
  manager: PackageManager,
  names: readonly string[],
  choice: RepoChoice,
) {
  const known = answersTo<string | undefined>(context, manager, `candidates ${optionsKey(choice, repoArgs)}`);
  const unknown = (): string[] => names.filter((name) => !known.has(name));
  const others = unknown().length > 0 ? namesAhead(context, unknown(), known) : [];
  context.shared(readingAhead).allowance += 2 * names.length;
  if (others.length > 0) {
    const all = [...unknown().filter((name) => PLAIN_NAME.test(name)), ...others];
    try {
      const found = await manager.candidates(all, choice);
      const unanswered = manager.kind === 'dnf' ? all.filter((name) => !found.has(name)) : [];
      for (const name of all)
        if (!found.has(name) || !mayBeMistaken(name, unanswered)) known.set(name, found.get(name));
    } catch (error) {
      // One state's bad name must not fail the others.
      if (!(error instanceof UserError)) throw error;
    }
  }
  const rest = unknown();
  const found = new Map(rest.length > 0 ? await manager.candidates(rest, choice) : []);
  if (rest.length === 1) for (const name of rest) known.set(name, found.get(name));
  for (const name of names) if (known.get(name)) found.set(name, known.get(name) as string);
  return found;
}

/** The manager, asked about the packages of many states at once, and not again while its answers hold. */
export const withKeptAnswers = (manager: PackageManager, context: ReadContext): PackageManager => ({
  ...manager,
  candidates: (names, choice) => candidatesOf(context, manager, names, choice),
  upgrades(options) {
    const question = `upgrades ${optionsKey({ ...options, name: undefined, pkgs: undefined })}`;
    return keptAnswer(context, manager, question, () => manager.upgrades(options));
  },
});

import type { Leaf, ReturnAnswer, StateRow, TargetStatus } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { runner } from '../api/calls.ts';
import { useQuery } from '../state/use-query.ts';
import { Status } from './marks.tsx';
import { Empty, Loaded } from './notices.tsx';
import { counted, durationText, OUTCOMES, TARGET_STATUSES, tallyText } from './wording.ts';

/** Beyond these, a diff is plain text: an element for each line would stall the page. */
const MOST_COLOURED_LINES = 3000;

const WHY_NO_RETURN: Readonly<Partial<Record<TargetStatus, string>>> = {
  waiting: 'Its turn has not come yet.',
  running: 'Its return will show here when it comes.',
  silent: 'It started the job and has not been heard of since. It may still be working.',
  not_connected: 'It never started the job, and never will.',
  skipped: 'The rollout stopped before its turn.',
};

function kindOfLine(line: string, place: number): string | undefined {
  if (line.startsWith('@@') || (place < 2 && /^(---|\+\+\+)/.test(line))) return 'hunk';
  if (line.startsWith('+')) return 'added';
  return line.startsWith('-') ? 'removed' : undefined;
}

/** Blanks at its end are marked, as they may be all that has changed. */
function DiffLine({ line, kind }: { line: string; kind?: string }): JSX.Element {
  const visible = kind === 'added' || kind === 'removed' ? line.trimEnd() : line;
  return (
    <span class={kind}>
      {visible}
      {visible !== line && <mark title="Blanks at the end">{line.slice(visible.length).replaceAll('\r', '␍')}</mark>}
      {'\n'}
    </span>
  );
}

function Text({ text }: { text: string }): JSX.Element {
  const lines = text.replace(/\n$/, '').split('\n');
  if (!/^@@ -\d/m.test(text) || lines.length > MOST_COLOURED_LINES) return <pre>{text}</pre>;
  return (
    <pre class="diff">
      {lines.map((line, place) => (
        <DiffLine key={place} line={line} kind={kindOfLine(line, place)} />
      ))}
    </pre>
  );
}

/** Neighbours that share a path have it said once, as it is often a long file name. */
function byParent(leaves: readonly Leaf[]): { parent: string; children: Leaf[] }[] {
  const groups: { parent: string; children: Leaf[] }[] = [];
  for (const [path, text] of leaves) {
    const cut = path.lastIndexOf(':');
    const parent = path.slice(0, Math.max(cut, 0));
    if (groups.at(-1)?.parent !== parent) groups.push({ parent, children: [] });
    groups.at(-1)?.children.push([path.slice(cut + 1), text]);
  }
  return groups;
}

export function Leaves({ leaves }: { leaves: readonly Leaf[] }): JSX.Element {
  const [[firstPath, firstText] = ['', '']] = leaves;
  if (leaves.length === 1 && firstPath === '') return <Text text={firstText} />;
  return (
    <div class="leaves">
      {byParent(leaves).map(({ parent, children }, group) => (
        <div key={group}>
          {parent && <pre>{parent}</pre>}
          <dl>
            {children.map(([name, text], place) => (
              <div key={place}>
                <dt>{name}</dt>
                <dd>
                  <Text text={text} />
                </dd>
              </div>
            ))}
          </dl>
        </div>
      ))}
    </div>
  );
}

function State({ state }: { state: StateRow }): JSX.Element {
  const { id, name, fun, sls, outcome, comment, source, changes, duration_ms } = state;
  return (
    <details class="state" open={outcome !== 'unchanged'}>
      <summary>
        <Status of={OUTCOMES[outcome]} /> <strong>{id}</strong> <code>{fun}</code>{' '}
        <span class="faint">{[sls, durationText(duration_ms)].filter(Boolean).join(' · ')}</span>
      </summary>
      {name !== id && !comment.includes(name) && <pre class="faint">{name}</pre>}
      {comment && <p>{comment}</p>}
      {source && <pre class="faint">{source}</pre>}
      {changes.length > 0 && <Leaves leaves={changes} />}
    </details>
  );
}

function States({ states }: { states: readonly StateRow[] }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const notable = states.filter(({ outcome }) => outcome !== 'unchanged');
  const others = counted(states.length - notable.length, 'unchanged state');
  return (
    <>
      {(showsAll ? states : notable).map((state, place) => (
        <State key={place} state={state} />
      ))}
      {notable.length < states.length && (
        <button type="button" class="more" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? `Hide ${others}` : `Show ${others}`}
        </button>
      )}
    </>
  );
}

function Answer({ answer, standing }: { answer: ReturnAnswer; standing: TargetStatus }): JSX.Element {
  const { states, leaves, tally, retcode, setback } = answer;
  if (!states && !leaves) return <Empty title="No return">{setback ?? WHY_NO_RETURN[standing]}</Empty>;
  return (
    <div class="returned">
      {setback && <p class="notice bad">{setback}</p>}
      <p class="faint">
        {tally && `${tallyText(tally)} · `}
        {setback && retcode === 0 ? 'the job itself succeeded' : `exit status ${retcode}`}
      </p>
      {states && <States states={states} />}
      {leaves && <Leaves leaves={leaves} />}
    </div>
  );
}

interface Props {
  readonly jid: string;
  readonly minion: string;
  readonly standing: TargetStatus;
  readonly heading: JSX.Element;
}

/** One minion's return of a job. Give it a `key`, so that one return never stands under another's heading. */
export function Returned({ jid, minion, standing, heading }: Props): JSX.Element {
  const query = useQuery(standing, (signal) => runner<ReturnAnswer>('overview.return', { jid, minion }, { signal }), {
    keepsOld: true,
  });
  return (
    <section class="card panel" aria-label={`Return of ${minion}`}>
      <header>
        <h2>{heading}</h2>
        <Status of={TARGET_STATUSES[standing]} />
      </header>
      <Loaded query={query}>{(answer) => <Answer answer={answer} standing={standing} />}</Loaded>
    </section>
  );
}

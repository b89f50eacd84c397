import type { JobWords } from '@saltern/overview';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useAction } from '../../parts/confirmation.tsx';
import { PageHeading } from '../../parts/page-heading.tsx';
import { addressOf, go } from '../../state/route.ts';
import { keywordOf } from '../run/command-line.ts';
import { type Described, Field, useValues } from '../run/fields.tsx';
import { send } from '../run/send.ts';
import { Submit } from '../run/start.tsx';
import { Matches, useTarget, useTrial } from '../run/target.tsx';

/** The answer comes when the last minion has previewed. */
const PREVIEW_MS = 3_600_000;

const ARGUMENTS: readonly Described[] = [
  { name: 'mods', description: 'The SLS files, separated by commas. Without any, the highstate.' },
  { name: 'pillar', description: 'Values to lay over the pillar, such as `{version: v7}`.' },
  { name: 'saltenv', description: 'The environment whose files are used.' },
  { name: 'pillarenv', description: 'The one pillar environment to use.' },
  { name: 'exclude', description: 'What to leave out, as for `state.apply`.' },
];
const BATCH = { name: 'batch', description: 'At most this many preview at once: `100`, or `25%`.' };

export function NewPlanPage(): JSX.Element {
  const target = useTarget();
  const [values, options] = [useValues(), useValues()];
  const action = useAction({ isRepeatable: true });
  const isShown = useRef(true);
  useEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );

  const { mods, ...others } = values.all;
  const keywords = Object.entries(others).map(([name, value]) => keywordOf(name, value));
  const { tgt, tgt_type } = target;
  const job: JobWords = {
    tgt,
    tgt_type,
    fun: 'state.apply',
    words: [mods ?? [], keywords].flat(),
    options: options.all,
  };
  const trial = useTrial(job);

  async function create(): Promise<void> {
    const lowstate = { ...options.all, client: 'runner', fun: 'plan.create', tgt, tgt_type };
    const words = mods ? [keywordOf('mods', mods), ...keywords] : keywords;
    const { id } = await send<{ id: string }>(lowstate, words, PREVIEW_MS);
    if (isShown.current) go(addressOf('plans', id));
  }

  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    void action.run(create);
  }

  return (
    <>
      <PageHeading title="Make a plan" />
      <form class="operation" autocomplete="off" onSubmit={onSubmit} onInput={action.forget}>
        <div class="card">
          {target.fields}
          <Matches target={target} trial={trial} />
          {ARGUMENTS.map((each) => (
            <Field key={each.name} of={each} values={values} />
          ))}
          <Field of={BATCH} values={options} />
        </div>
        <div class="card outcome">
          <p class="faint" role="status">
            {action.isBusy
              ? 'The minions are previewing. If you leave, the plan will be in the list when they have done.'
              : 'The minions preview the run, and change nothing. You then read what they would do, and decide.'}
          </p>
          <Submit label="Preview" trial={trial} action={action} isWhole={tgt !== ''} />
        </div>
      </form>
    </>
  );
}

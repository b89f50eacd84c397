import type { FunctionAnswer, FunctionsAnswer, JobWords } from '@saltern/overview';
import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { useAction } from '../../parts/confirmation.tsx';
import { Empty, Loaded, Problem } from '../../parts/notices.tsx';
import { PageHeading } from '../../parts/page-heading.tsx';
import { useMay } from '../../rights.ts';
import { amend, route } from '../../state/route.ts';
import { useDraft } from '../../state/use-draft.ts';
import { useQuery, useRunner } from '../../state/use-query.ts';
import { commandLineOf, linesOf, wordsOf } from './command-line.ts';
import { Prose, RolloutFields, useValues } from './fields.tsx';
import { Arguments, Documentation, Found } from './function.tsx';
import { admitted, CommandLine, type Start, StartQuestion, Submit } from './start.tsx';
import { Matches, useTarget, useTrial } from './target.tsx';

const isFunctionName = (text: string): boolean => /^[\w-]+\.[\w.-]+$/.test(text);

function useSchema(fun: string | undefined): { schema?: FunctionAnswer; isAwaited: boolean } {
  const { data, isOutdated } = useQuery(fun ?? '', async (signal) =>
    fun ? runner<FunctionAnswer>('overview.function', { fun }, { signal }) : undefined,
  );
  return { schema: data, isAwaited: fun !== undefined && isOutdated };
}

function RunForm({ from }: { from?: JobWords }): JSX.Element {
  const target = useTarget(from);
  const name = useDraft(from?.fun ?? route.value.query.get('fun') ?? '');
  const nameField = useRef<HTMLInputElement>(null);
  const [values, options] = [useValues(), useValues(from?.options)];
  const [lines, setLines] = useState(from?.words.join('\n') ?? '');
  const [isFreeChosen, setFreeChosen] = useState(from !== undefined);
  const [asked, setAsked] = useState<Start>();
  const action = useAction({ isRepeatable: true });

  const fun = isFunctionName(name.value.trim()) ? name.value.trim() : '';
  const functions = useRunner<FunctionsAnswer>('overview.functions', {});
  const all = functions.data?.functions;
  const isKnown = all?.some(([each]) => each === fun) === true;
  const { schema, isAwaited } = useSchema(isKnown ? fun : undefined);
  const fields = isFreeChosen ? undefined : schema;
  const words = fields ? wordsOf(fun, fields, values.all, linesOf(lines)) : linesOf(lines);
  const job: JobWords = { tgt: target.tgt, tgt_type: target.tgt_type, fun, words, options: options.all };
  const trial = useTrial(job);
  const isWhole = job.tgt !== '' && fun !== '';
  const collectors = fields?.parameters.filter(({ collects }) => collects) ?? [];
  const line = commandLineOf(job);

  function choose(value: string): void {
    name.onInput({ currentTarget: { value } });
    values.clear();
    // Anything else may be an argument that was typed in the wrong place.
    if (!from && isFunctionName(value)) amend({ fun: value });
  }

  function toggleFreeForm(): void {
    setLines(words.join('\n'));
    values.clear();
    setFreeChosen(!isFreeChosen);
  }

  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (isWhole) void action.run(async () => setAsked(await admitted(job)));
  }

  return (
    <>
      <form class="operation" autocomplete="off" onSubmit={onSubmit} onInput={action.forget}>
        <div class="card">
          {target.fields}
          <Matches target={target} trial={trial} />
          <label class="field">
            Function
            <input
              ref={nameField}
              value={name.value}
              onInput={(event) => choose(event.currentTarget.value)}
              placeholder="Search, or type a name"
              spellcheck={false}
            />
          </label>
          <Problem fault={functions.fault} />
          {!all && !functions.fault && <p class="faint loading">Loading the functions…</p>}
          {all && !isKnown && (
            <Found
              all={all}
              typed={name.value}
              onChoose={(chosen) => {
                choose(chosen);
                nameField.current?.focus();
              }}
            />
          )}
          {all && fun && !isKnown && !trial.data?.refusal && (
            <p class="faint">The master does not know this function. Minions may have it from a module of your own.</p>
          )}
          {schema && <Documentation schema={schema} />}
          {fields && <Arguments key={fun} schema={fields} values={values} />}
          {(lines !== '' || collectors.length > 0 || (fun && !fields && !isAwaited)) && (
            <div class="entry">
              <label for="words">{fields ? 'More arguments' : 'Arguments'}</label>
              <textarea
                id="words"
                rows={3}
                value={lines}
                onInput={(event) => setLines(event.currentTarget.value)}
                spellcheck={false}
                autocomplete="off"
                aria-describedby="words-about"
              />
              <p id="words-about" class="faint">
                <Prose
                  text={[
                    "One on each line, as `value` or `name=value`, without a shell's quotes.",
                    ...collectors.map(({ description }) => description),
                  ].join(' ')}
                />
              </p>
            </div>
          )}
          {schema && (
            <label class="switch">
              <input type="checkbox" checked={isFreeChosen} onChange={toggleFreeForm} /> Free form
            </label>
          )}
          <RolloutFields values={options} />
        </div>
        <div class="card outcome">
          {isWhole && line && <CommandLine line={line} />}
          {isWhole && !line && <p class="faint">The command line has no flag for this type of target.</p>}
          <p class="faint">
            <Prose text="Values are read as on the command line: `8080` is a number, `'8080'` a text, and `[a, b]` a list. The master stores them with the job." />
          </p>
          <Submit label="Run…" trial={trial} action={action} isWhole={isWhole} />
        </div>
      </form>
      {asked && <StartQuestion asked={asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function FromJob({ jid, undo }: { jid: string; undo: boolean }): JSX.Element {
  const words = useRunner<JobWords>('overview.job_words', { jid, undo });
  return <Loaded query={words}>{(from) => <RunForm from={from} />}</Loaded>;
}

/** With a job's id, it begins with that job, or with what would undo it. */
export function RunPage({ subject: jid, query }: { subject?: string; query: URLSearchParams }): JSX.Element {
  const may = useMay();
  const undo = query.has('undo');
  return (
    <>
      <PageHeading title={!jid ? 'Run a function' : undo ? `Undo job ${jid}` : `Run job ${jid} again`} />
      {may.isKnown && !may.run ? (
        <Empty title="Your login may not start jobs">
          <Prose text="It needs a function in the master's `external_auth`, and `local_async` in `netapi_enable_clients`." />
        </Empty>
      ) : jid ? (
        <FromJob key={undo} jid={jid} undo={undo} />
      ) : (
        <RunForm />
      )}
    </>
  );
}

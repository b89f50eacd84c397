import type { Parameter } from '@saltern/overview';
import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { SWITCHES } from './command-line.ts';

export interface Values {
  /** None is empty. */
  readonly all: Readonly<Record<string, string>>;
  set(name: string, value: string): void;
}

/** They stay in the page alone, and never reach its address: any of them may be a secret. */
export function useValues(given: Values['all'] = {}): Values & { clear(): void } {
  const [all, setAll] = useState(given);
  return {
    all,
    set: (name, value) => setAll(({ [name]: _, ...others }) => (value === '' ? others : { ...others, [name]: value })),
    clear: () => setAll({}),
  };
}

/** Documentation, in which backticks mark code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`\n]+)`/).map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part))}</>;
}

export type Described = Pick<Parameter, 'name' | 'description'> & Partial<Parameter>;

export function Field({ of, values, isSwitch }: { of: Described; values: Values; isSwitch?: boolean }): JSX.Element {
  const { name, type, required, description } = of;
  const id = useId();
  const value = Object.hasOwn(values.all, name) ? values.all[name] : '';
  const control = { id, 'aria-describedby': `${id}-about` };
  const typed = {
    ...control,
    value,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => values.set(name, currentTarget.value),
  };
  return (
    <div class="entry">
      <label for={id}>{name}</label>
      {isSwitch ? (
        <input
          {...control}
          type="checkbox"
          checked={value !== ''}
          onChange={() => values.set(name, value ? '' : 'True')}
        />
      ) : type === 'boolean' ? (
        <select {...typed}>
          <option value="">{of.default ? `(${of.default})` : ''}</option>
          <option>True</option>
          <option>False</option>
        </select>
      ) : (
        <input {...typed} placeholder={of.default} spellcheck={false} autocomplete="off" />
      )}
      <p id={`${id}-about`} class="faint">
        {type && `${type}${required ? ', required' : ''}. `}
        <Prose text={description} />
      </p>
    </div>
  );
}

const ROLLOUT_OPTIONS = {
  batch: 'At most this many at once: `3`, `25%`, or steps that grow, `1,10%,50%`.',
  batch_per: '`rack=1`: at most that many at once of the minions that share a value of the grain.',
  batch_wait: 'How long a slot rests before the next minion gets it, such as `30s`.',
  failhard: 'Start no further minion after one has failed.',
  max_failures: 'Start no further minion once more than `2`, or `10%`, have failed.',
  health_check: 'A function and its arguments, such as `service.status nginx`. A slot is free only when it passes.',
  health_timeout: 'How long a minion may take to become healthy.',
  soak: 'How long it must then stay healthy.',
  undo_on_failure: 'Undo a state run on all minions if one fails or the rollout halts.',
  undo_if_cut_off: 'A minion that cannot sign in this soon after its state run undoes the run.',
  drain: "`TARGET FUNCTION ARGS`: a job before each minion starts. `{id}` is that minion's id.",
  restore: 'The same, for when that minion is healthy.',
  queue_offline: 'How long the job is kept for minions that are not connected.',
  subset: 'Only this many of the connected minions, picked at random.',
  timeout: 'How long a minion may take to accept the job.',
  batch_safe_limit: 'Run in batches if this many minions or more match.',
  batch_safe_size: 'The size of those batches.',
};

export function RolloutFields({ values }: { values: Values }): JSX.Element {
  const given = Object.keys(values.all);
  return (
    <details class="entries">
      <summary>
        Rollout options <span class="faint">{given.join(', ')}</span>
      </summary>
      {Object.entries(ROLLOUT_OPTIONS).map(([name, description]) => (
        <Field key={name} of={{ name, description }} values={values} isSwitch={SWITCHES.includes(name)} />
      ))}
    </details>
  );
}

import type { FunctionAnswer, FunctionsAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { numeral } from '../../parts/wording.ts';
import { Field, Prose, type Values } from './fields.tsx';

const MOST_FOUND = 8;
const USUAL = ['test.ping', 'state.apply', 'cmd.run', 'pkg.install', 'service.restart', 'grains.items'];
const FIRST_FIELDS = 2;

type Functions = FunctionsAnswer['functions'];

/** Those with every word in their name come before those with some of them in their summary. */
function search(all: Functions, typed: string): Functions {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return all.length > MOST_FOUND ? all.filter(([name]) => USUAL.includes(name)) : all;
  const fits = (text: string): boolean => words.every((word) => text.toLowerCase().includes(word));
  const byName = all.filter(([name]) => fits(name)).sort(([a], [b]) => a.length - b.length);
  return [...byName, ...all.filter(([name, summary]) => !fits(name) && fits(`${name} ${summary}`))];
}

export function Found({
  all,
  typed,
  onChoose,
}: {
  all: Functions;
  typed: string;
  onChoose(name: string): void;
}): JSX.Element {
  const found = search(all, typed);
  return (
    <ul class="found" aria-label="Functions that fit">
      {found.slice(0, MOST_FOUND).map(([name, summary]) => (
        <li key={name}>
          <button type="button" onClick={() => onChoose(name)}>
            <code>{name}</code>{' '}
            <span class="faint">
              <Prose text={summary} />
            </span>
          </button>
        </li>
      ))}
      {found.length > MOST_FOUND && <li class="faint">and {numeral(found.length - MOST_FOUND)} more</li>}
    </ul>
  );
}

export function Documentation({ schema: { doc, examples } }: { schema: FunctionAnswer }): JSX.Element {
  return (
    <div class="documentation">
      <p>
        <Prose text={doc.trim()} />
      </p>
      {examples.map((example) => (
        <pre key={example}>{example}</pre>
      ))}
    </div>
  );
}

export function Arguments({ schema, values }: { schema: FunctionAnswer; values: Values }): JSX.Element {
  const named = schema.parameters.filter(({ collects }) => !collects);
  const usual = named.filter(({ name, required }, place) => required || place < FIRST_FIELDS || name === 'test');
  const others = named.filter((parameter) => !usual.includes(parameter));
  const fieldsOf = (some: typeof named): JSX.Element[] =>
    some.map((parameter) => <Field key={parameter.name} of={parameter} values={values} />);
  return (
    <>
      {fieldsOf(usual)}
      {others.length > 0 && (
        <details class="entries">
          <summary>
            Other arguments{' '}
            <span class="faint">{others.flatMap(({ name }) => (values.all[name] ? name : [])).join(', ')}</span>
          </summary>
          {fieldsOf(others)}
        </details>
      )}
    </>
  );
}

import type { JSX } from 'preact';
import { useMay } from '../../rights.ts';
import { addressOf, type Parameters } from '../../state/route.ts';

interface Props {
  readonly target?: string;
  readonly type?: string;
  /** Just these, in place of the target. */
  readonly minions?: readonly string[];
}

/** A list would take an id with a comma or a blank for two others. */
function targetFor(minions: readonly string[]): Parameters {
  if (!minions.some((id) => /[\s,]/.test(id))) return { target: minions.join(), type: 'list' };
  return { target: `(?:${minions.map((id) => id.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')})$`, type: 'pcre' };
}

/** The ways from some minions to a job or a plan for them. */
export function RunOn({ target, type, minions }: Props): JSX.Element | null {
  const may = useMay();
  if (minions?.length === 0) return null;
  const parameters = minions ? targetFor(minions) : { target, type };
  return (
    <div class="buttons">
      {may.run && (
        <a class="button" href={addressOf('run', undefined, parameters)}>
          Run a function
        </a>
      )}
      {may.plan && (
        <a class="button" href={addressOf('plans', 'new', parameters)}>
          Make a plan
        </a>
      )}
    </div>
  );
}

import { isGlob, matchesGlob } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { VersionOrder } from './manager.ts';
import { withoutEpoch } from './version-order.ts';

export interface SpecOptions {
  /** Unless given, epochs are ignored when the wanted version names none. */
  readonly ignore_epoch?: boolean;
  /** A newer version than the one that is named will do. */
  readonly allow_updates?: boolean;
}

const OPERATORS: Record<string, (order: number) => boolean> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function parseSpec(spec: string): { operator: string; version: string }[] {
  return spec.split(',').map((condition) => {
    const [, operator = '=', version] = /^(<=|>=|!=|<|>|==?)?\s*([^\s<>=!]+)$/.exec(condition.trim()) ?? [];
    if (version === undefined) throw new UserError(`Invalid version specification '${spec}'`);
    return { operator: operator === '==' ? '=' : operator, version };
  });
}

/** The one version that a spec names, if it is neither a range nor a pattern. */
export function exactVersion(spec: string): string | undefined {
  const [first, ...others] = parseSpec(spec);
  return first?.operator === '=' && others.length === 0 && !isGlob(first.version) ? first.version : undefined;
}

/** Whether a version is what a spec such as `1.2-3`, `1.2*` or `>=1.2,<2` asks for. */
export function satisfies(actual: string, spec: string, order: VersionOrder, options: SpecOptions = {}): boolean {
  const conditions = parseSpec(spec);
  return conditions.every(({ operator, version }) => {
    const ignoresEpoch = options.ignore_epoch ?? !version.includes(':');
    const [have, want] = ignoresEpoch ? [withoutEpoch(actual), withoutEpoch(version)] : [actual, version];
    if (isGlob(want) && operator === '!=') return !matchesGlob(want, have);
    if (isGlob(want) && operator === '=' && matchesGlob(want, have)) return true;
    const widened = operator === '=' && options.allow_updates && conditions.length === 1 ? '>=' : operator;
    if (isGlob(want) && widened === '=') return false;
    const compared = order.releaseIsOptional && !want.includes('-') ? have.replace(/-[^-]*$/, '') : have;
    return OPERATORS[widened]?.(order.compare(compared, want.replace(/\.?\*$/, '')));
  });
}

/** A requirement of PEP 508, as far as it decides whether pip has to be called at all. */
export interface Requirement {
  readonly text: string;
  /** `undefined` for a URL or a path that does not say which package it is. */
  readonly name?: string;
  /** Such as `>=1.2,<2`. */
  readonly conditions: string;
}

/** PEP 503: `Acme_DB` and `acme-db` are one package. */
export const canonicalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

/** `a,b` is two; a comma before an operator belongs to a range, and one in brackets to the extras. */
export const splitRequirements = (text: string): string[] => text.split(/,\s*(?=[A-Za-z])(?![^[]*\])/);

export function parseRequirement(text: string): Requirement {
  const egg = /[#&]egg=([\w.-]+)/.exec(text)?.[1];
  if (egg !== undefined) return { text, name: canonicalName(egg), conditions: '' };
  const [, name, conditions = ''] = /^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*($|[<>=!~(;@].*)/.exec(text) ?? [];
  if (name === undefined || /\.(whl|zip|tar\.gz)$/.test(name)) return { text, conditions: '' };
  return { text, name: canonicalName(name), conditions: conditions.replace(/^@.*|;.*|[()\s]/g, '') };
}

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+.*)?$/i;

/** The kinds of pre-release by their first letter. Any other is a release candidate. */
const PHASES: Readonly<Record<string, number>> = { a: 0, b: 1 };

/** `release` is the epoch and then its numbers; `suffixes` the pre-release's kind and number, then `post` and `dev`. */
function parseVersion(text: string) {
  const [, epoch = '0', release, phase, pre, dashed, named, dev] = VERSION.exec(text) ?? [];
  if (release === undefined) return undefined;
  const post = dashed ?? named;
  const final = dev !== undefined && post === undefined ? -1 : 3;
  const kind = phase === undefined ? final : (PHASES[phase.charAt(0).toLowerCase()] ?? 2);
  const suffixes = [kind, Number(pre ?? 0), Number(post ?? -1), Number(dev ?? Number.MAX_SAFE_INTEGER)];
  return { release: [epoch, ...release.split('.')].map(Number), suffixes };
}

function compareNumbers(left: number[], right: number[], length = Math.max(left.length, right.length)): number {
  for (let at = 0; at < length; at++)
    if ((left[at] ?? 0) !== (right[at] ?? 0)) return (left[at] ?? 0) - (right[at] ?? 0);
  return 0;
}

function meets(installed: string, condition: string): boolean {
  const [, operator, text = '', star] = /^(===|[=!<>~]=|[<>])(.*?)(\.\*)?$/.exec(condition) ?? [];
  const [have, want] = [parseVersion(installed), parseVersion(text)];
  if (operator === '===' || have === undefined || want === undefined)
    return operator?.startsWith('==') === true && installed === text;
  const sharesPrefix = (length: number): boolean => compareNumbers(have.release, want.release, length) === 0;
  const order = compareNumbers(have.release, want.release) || compareNumbers(have.suffixes, want.suffixes);
  const isEqual = star ? sharesPrefix(want.release.length) : order === 0 && (!text.includes('+') || installed === text);
  if (operator === '==' || operator === '!=') return isEqual === (operator === '==');
  if (operator === '~=') return order >= 0 && sharesPrefix(want.release.length - 1);
  return (operator?.startsWith('<') ? order < 0 : order > 0) || (order === 0 && operator?.endsWith('=') === true);
}

/** By the order of PEP 440. */
export const isSatisfiedBy = ({ conditions }: Requirement, installed: string): boolean =>
  conditions.split(',').every((condition) => condition === '' || meets(installed, condition));

import type { Fault } from '../compile/attempt.ts';

/** Whole messages that name only what the tree or the config spells. */
const HARMLESS = [
  /^The folder '[^']*' in pillar_roots does not exist$/,
  /^Specified SLS '[\w./-]+' in environment '[\w.-]+' is not available on the salt master$/,
  /^SLS '[\w./-]+' does not render to a dictionary$/,
];

/** Harmless if the file's line has the name. Otherwise the template may be a value of the pillar. */
const UNDEFINED_NAME = /^Jinja variable (?:'(\w+)' is undefined|'dict object' has no attribute '(\w+)')/;

/** The starts of messages, up to where they may quote something. */
const OPENINGS = [
  /^Jinja (syntax error|variable|error)/,
  /^Problem running salt function in Jinja template/,
  /^Failed to load (ext_pillar|master_tops) \w+/,
  /^(Could not decrypt cipher|Failed to decrypt pillar key|Source file|Recurse failed|No matching sls found)/,
  /^(The following requisites were not found|Recursive requisite found|Detected conflicting IDs|Unable to manage file)/,
];

/** What can be said of a fault whose message may quote a value, as any fault of a pillar file may. */
export function safeCause({ message, source }: Fault): string {
  const firstOf = (patterns: readonly RegExp[]) => patterns.map((pattern) => pattern.exec(message)?.[0]).find(Boolean);
  const [undefinedName, variable, key] = UNDEFINED_NAME.exec(message) ?? [];
  const spellings = variable ? [variable] : key ? [`.${key}`, `['${key}']`, `["${key}"]`] : [];
  const harmless = spellings.some((spelling) => source?.includes(spelling)) ? undefinedName : firstOf(HARMLESS);
  if (harmless !== undefined) return harmless;
  const opening = firstOf(OPENINGS)?.replace(/variable$/, 'variable is undefined') ?? 'It does not compile';
  return `${opening}. The message may quote the pillar; --show-pillar shows it.`;
}

import { didYouMean, isMapping, type Mapping, type Place, str, UserError, type Value } from '@saltern/values';

/** The key under which our own settings can stand apart from a user's keys of the same names. */
export const OWN_SECTION = 'saltern';

const isScalar = (value: Value): boolean => !isMapping(value) && !Array.isArray(value);

/**
 * The settings that Salt lacks, whose names its users are free to have for their own data, such as an sdb profile. Each
 * has a test of whether a value at the top level is meant for us.
 */
const OWN_SETTINGS = new Map<Value, (value: Value) => boolean>([
  ['store', (value) => typeof value === 'string' && /[:/]/.test(value)],
  ['log_format', (value) => /^(text|json)$/i.test(str(value))],
  ...[
    ...['bus_port', 'data_dir', 'git_timeout', 'job_process_linger', 'login_failure_window', 'login_max_failures'],
    ...['max_orchestrations', 'max_pending_keys', 'pkg_lock_timeout', 'python_executable', 'python_timeout'],
    ...['reactor_max_repeats', 'salt_gateway', 'borrow_from'],
  ].map((name) => [name, isScalar] as const),
]);

export const isOwnSetting = (name: Value): boolean => OWN_SETTINGS.has(name);

export function ownSectionOf(given: Mapping, place?: Place): Mapping {
  const section = given.get(OWN_SECTION) ?? new Map();
  if (!isMapping(section)) throw new UserError(`'${OWN_SECTION}' must be a mapping of settings`, { place });
  for (const name of section.keys()) {
    if (isOwnSetting(name)) continue;
    const hint = didYouMean(str(name), [...OWN_SETTINGS.keys()].map(str)) ?? "Salt's settings stand at the top level.";
    throw new UserError(`'${str(name)}' is none of Saltern's own settings`, { place, hint });
  }
  return section;
}

export const isUsersOwn = (name: Value, value: Value): boolean =>
  value !== null && OWN_SETTINGS.get(name)?.(value) === false;

/** A word or a number in such a place may be a slip. A mapping or a list is not. */
export const mayBeMeantForUs = (name: Value, value: Value): boolean => isScalar(value) && isUsersOwn(name, value);

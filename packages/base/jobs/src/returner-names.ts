import type { Mapping, Value } from '@saltern/values';

export const BUILT_IN_RETURNERS = ['rawfile_json', 'syslog', 'webhook'] as const;

/** The returners that lists, or texts with commas, name: each once. Nothing for none. */
export function returnerNames(...given: (string | readonly string[] | undefined)[]): string[] | undefined {
  const names = given.flat().flatMap((text) => text?.split(',').map((name) => name.trim()) ?? []);
  return names.some(Boolean) ? [...new Set(names.filter(Boolean))] : undefined;
}

/** What a job says of its returners' settings, under the names by which Salt's returners read it. Nothing for none. */
export function returnerOptionsOf(config?: string | null, kwargs?: Mapping | null): Mapping | undefined {
  const options = new Map<Value, Value>();
  if (config) options.set('ret_config', config);
  if (kwargs?.size) options.set('ret_kwargs', kwargs);
  return options.size > 0 ? options : undefined;
}

/** The returners that lists, or texts with commas, name: each once. Nothing for none. */
export function returnerNames(...given: (string | readonly string[] | undefined)[]): string[] | undefined {
  const names = given.flat().flatMap((text) => text?.split(',').map((name) => name.trim()) ?? []);
  return names.some(Boolean) ? [...new Set(names.filter(Boolean))] : undefined;
}

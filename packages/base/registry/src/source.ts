/** One place that definitions of a kind come from. It loads nothing before it is asked for a name. */
export interface Source<Definition> {
  /** Those that it knows without loading anything. */
  names(): Iterable<string>;
  find(name: string): Definition | undefined;
  /** After a search in vain: why its file for the name did not load. No later source stands in for such a file. */
  faultOf?(name: string): string | undefined;
  /** With the tree's source comes that of `borrow_from`, which is asked after ours. */
  readonly borrowed?: Source<Definition>;
}

export const tableSource = <Definition>(table: ReadonlyMap<string, Definition>): Source<Definition> => ({
  names: () => table.keys(),
  find: (name) => table.get(name),
});

/** The same names, with each definition in the shape that ours have. */
export function adapted<Own, Definition>(
  source: Source<Own> | undefined,
  adapt: (definition: Own, name: string) => Definition,
): Source<Definition> | undefined {
  const find = (name: string): Definition | undefined => {
    const found = source?.find(name);
    return found === undefined ? undefined : adapt(found, name);
  };
  return source && { ...source, find, borrowed: adapted(source.borrowed, adapt) };
}

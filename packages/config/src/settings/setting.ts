import { clone, type Place, UserError, type Value } from '@saltern/data';
import type * as z from 'zod';

/** Not a schema of its own: every command would pay for building a hundred, and a config sets a few. */
export interface Setting<T = unknown> {
  readonly kind: z.ZodType;
  /** The value where none is given. */
  readonly fallback: T;
  readonly description: string;
}

export type Settings = Readonly<Record<string, Setting>>;

type Optional<Table extends Settings> = {
  [Name in keyof Table]: undefined extends Table[Name]['fallback'] ? Name : never;
}[keyof Table];

export type ValuesOf<Table extends Settings> = {
  [Name in Exclude<keyof Table, Optional<Table>>]: Table[Name]['fallback'];
} & { [Name in Optional<Table>]?: Table[Name]['fallback'] };

export const setting = <Kind extends z.ZodType>(
  kind: Kind,
  fallback: z.output<Kind>,
  description: string,
): Setting<z.output<Kind>> => ({ kind, fallback, description });

export const optional = <Kind extends z.ZodType>(
  kind: Kind,
  description: string,
): Setting<z.output<Kind> | undefined> => ({
  kind,
  fallback: undefined,
  description,
});

export interface SettingsSchema<Table extends Settings = Settings> {
  readonly settings: Table;
  /** Every setting's value. Throws a `UserError` for the first that is given and does not fit. */
  parse(given: Readonly<Record<string, unknown>>, placeOf?: (name: string) => Place | undefined): ValuesOf<Table>;
}

export const schemaOf = <Table extends Settings>(settings: Table): SettingsSchema<Table> => ({
  settings,
  parse(given, placeOf) {
    const values: Record<string, unknown> = {};
    for (const name of Object.keys(settings)) {
      const { kind, fallback } = settings[name] as Setting;
      // A key with nothing after its colon keeps its default.
      const parsed = (given[name] ?? null) === null ? undefined : kind.safeParse(given[name]);
      if (parsed?.error) {
        throw new UserError(`The setting '${name}' ${parsed.error.issues[0]?.message}`, { place: placeOf?.(name) });
      }
      values[name] = parsed ? parsed.data : clone(fallback as Value);
    }
    return values as ValuesOf<Table>;
  },
});

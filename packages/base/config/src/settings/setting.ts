import { clone, type Place, UserError, type Value } from '@saltern/values';
import type { Kind } from './kinds.ts';

export interface Setting<T = unknown> {
  readonly kind: Kind;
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

export const setting = <T>(kind: Kind<T>, fallback: NoInfer<T>, description: string): Setting<T> => ({
  kind,
  fallback,
  description,
});

export const optional = <T>(kind: Kind<T>, description: string): Setting<T | undefined> =>
  setting<T | undefined>(kind, undefined, description);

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
      const value = (given[name] ?? null) as Value;
      try {
        values[name] = value === null ? clone(fallback as Value) : kind.read(value);
      } catch (cause) {
        if (!(cause instanceof UserError)) throw cause;
        throw new UserError(`The setting '${name}' ${cause.message}`, { place: placeOf?.(name), cause });
      }
    }
    return values as ValuesOf<Table>;
  },
});

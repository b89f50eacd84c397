import { arg, type Declared } from '@saltern/arguments';
import { clone, type Place, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

export interface Setting<T = unknown> {
  /** Called only for a setting that is given or described: to build them all would slow every command's start. */
  readonly schema: () => z.ZodType;
  /** The value where none is given. */
  readonly fallback: T;
  /** The value of a key with nothing after its colon, where that is not the fallback. */
  readonly whenEmpty?: T;
  readonly description: string;
}

export type Settings = Readonly<Record<string, Setting>>;

type Optional<Table extends Settings> = {
  [Name in keyof Table]: undefined extends Table[Name]['fallback'] ? Name : never;
}[keyof Table];

export type ValuesOf<Table extends Settings> = {
  [Name in Exclude<keyof Table, Optional<Table>>]: Table[Name]['fallback'];
} & { [Name in Optional<Table>]?: Table[Name]['fallback'] };

export const setting = <T>(schema: () => z.ZodType<T>, fallback: NoInfer<T>, description: string): Setting<T> => ({
  schema,
  fallback,
  description,
});

export const optional = <T>(schema: () => z.ZodType<T>, description: string): Setting<T | undefined> =>
  setting<T | undefined>(schema, undefined, description);

export const text = () => arg.strictText;
export const flag = () => arg.strictFlag;
export const texts = () => arg.strictTexts;

/** Lists by name, in the order written. A name with nothing after its colon has an empty one. */
export const listsByName = (message: string, name: z.ZodType<string> = text(), item: z.ZodType<string> = text()) =>
  z.map(
    name,
    z.preprocess((given) => given ?? [], arg.list(item)),
    message,
  );

export interface SettingsSchema<Table extends Settings = Settings> {
  readonly table: Table;
  /** Every setting's value. Throws a `UserError` for the first that is given and does not fit. */
  parse(given: Readonly<Record<string, unknown>>, placeOf?: (name: string) => Place | undefined): ValuesOf<Table>;
  /** All of them as a function declares its arguments, for `parametersOf`. */
  declared(): Declared;
}

function described({ schema, fallback, description }: Setting): z.ZodType {
  return (fallback === undefined ? schema().optional() : schema().default(fallback)).describe(description);
}

export const schemaOf = <Table extends Settings>(table: Table): SettingsSchema<Table> => ({
  table,
  parse(given, placeOf) {
    const values: Record<string, unknown> = {};
    for (const name of Object.keys(table)) {
      const { schema, fallback, whenEmpty } = table[name] as Setting;
      const written = given[name] === null ? whenEmpty : given[name];
      const parsed = written === undefined ? undefined : schema().safeParse(written);
      if (parsed?.error)
        throw new UserError(`The setting '${name}' ${parsed.error.issues[0]?.message}`, { place: placeOf?.(name) });
      values[name] = parsed ? parsed.data : clone(fallback as Value);
    }
    return values as ValuesOf<Table>;
  },
  declared: () => ({
    args: z.object(Object.fromEntries(Object.entries(table).map(([name, one]) => [name, described(one)]))),
  }),
});

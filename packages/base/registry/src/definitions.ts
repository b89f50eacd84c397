// The kinds of extension that built-in modules use, which give them their own `Context`.
import type { Loose, Mapping, Value } from '@saltern/values';

type Answer = Loose | undefined | Promise<Loose | undefined>;

/** What a profile's `driver` names. The key is what follows the profile in an `sdb://` address. */
export interface SdbDriverDefinition<Context> {
  get(key: string, profile: Mapping, context: Context): Answer;
  set?(key: string, value: Value, profile: Mapping, context: Context): Answer;
  delete?(key: string, profile: Mapping, context: Context): Answer;
}

export interface SerializerDefinition<Context> {
  serialize(data: Value, options: Mapping, context: Context): string | Uint8Array | Promise<string | Uint8Array>;
  deserialize?(text: string, options: Mapping, context: Context): Answer;
}

import { isSaltKey, seal } from '@saltern/keys';
import { UserError } from '@saltern/values';

export function sealFor(minion: string, acceptedKey: string | undefined, plaintext: string): string {
  if (acceptedKey === undefined) throw new UserError(`No accepted key for minion '${minion}'`);
  if (isSaltKey(acceptedKey))
    throw new UserError(`Minion '${minion}' runs Salt, which cannot open sealed values. Upgrade it to Saltern first`);
  return seal(acceptedKey, plaintext);
}

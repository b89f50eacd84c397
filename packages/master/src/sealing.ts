import { UserError } from '@saltern/data';
import { seal } from '@saltern/keys';

export function sealFor(minion: string, acceptedKey: string | undefined, plaintext: string): string {
  if (acceptedKey === undefined) throw new UserError(`No accepted key for minion '${minion}'`);
  return seal(acceptedKey, plaintext);
}

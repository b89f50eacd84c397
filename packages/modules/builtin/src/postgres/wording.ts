import type { Wording } from '@saltern/kit';
import { change } from '../database-servers.ts';

export const removal = (noun: string, name: string): Wording =>
  change(`${noun} ${name} is set to be removed`, `${noun} ${name} has been removed`, { [name]: 'Absent' });

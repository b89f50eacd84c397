import type { ReadContext } from '@saltern/kit';
import { packagesOf } from './choose.ts';

export const packageProviderOf = async (context: ReadContext): Promise<string> =>
  (await packagesOf(context)).kind === 'apt' ? 'aptpkg' : 'yumpkg';

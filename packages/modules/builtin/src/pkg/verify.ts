import { arg, parseArguments, type ReadContext } from '@saltern/kit';
import { isMapping, type Value } from '@saltern/values';
import * as z from 'zod';
import { commaList } from './arguments.ts';
import { packagesOf } from './choose.ts';
import type { VerifyOptions } from './manager.ts';

const verifyOptions = z.strictObject({ ignore_types: commaList, verify_options: commaList });

const optionsOf = (items: readonly Value[]): VerifyOptions =>
  parseArguments(verifyOptions, Object.fromEntries(items.filter(isMapping).flatMap((item) => [...item])));

export const verifyArg = z
  .union([arg.flag, z.array(arg.mapping)], 'must be True, False, or a list of `ignore_types` and `verify_options`')
  .meta({ type: 'boolean or list' })
  .default(false)
  .describe('dnf: reinstall a package whose files were altered. A list may hold `ignore_types` and `verify_options`.');

/** The altered files of each package that has some. */
export async function alteredPackages(
  context: ReadContext,
  names: readonly string[],
  verify: z.output<typeof verifyArg>,
): Promise<Map<string, string[]>> {
  const altered = new Map<string, string[]>();
  if (verify === false) return altered;
  const manager = await packagesOf(context);
  for (const name of names) {
    const paths = await manager.alteredFiles(name, verify === true ? {} : optionsOf(verify));
    if (paths.length > 0) altered.set(name, paths);
  }
  return altered;
}

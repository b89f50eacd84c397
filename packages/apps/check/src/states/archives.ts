import { loadArchiveRules } from '@saltern/builtin';
import { UserError } from '@saltern/values';
import type { Findings } from '../findings.ts';
import { UNKNOWN } from '../jinja/page.ts';
import { isUnknown, knownText } from '../outline.ts';
import { argumentOf, type Declared } from './declarations.ts';

function outcomeOf<Result>(attempt: () => Result): Result | UserError {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** Reports the format and the options that `archive.extracted` would refuse, as it unpacks without tar or unzip. */
export async function checkArchive(declared: Declared, findings: Findings): Promise<void> {
  const { formatOf, parseOptions } = await loadArchiveRules();
  const [source, given, options] = ['source', 'archive_format', 'options'].map((name) => argumentOf(declared, name));
  const url = typeof source?.value === 'string' ? source.value : '';
  const format = isUnknown(given?.value) ? undefined : outcomeOf(() => formatOf(url, knownText(given?.value)));
  const report = ({ message, hint }: UserError, argument: typeof source): void => {
    const place = argument?.lineAt();
    if (!place?.isMixed)
      findings.add('error', { kind: 'argument', place, subject: 'archive.extracted', message, hint });
  };
  if (format instanceof UserError && (given || (url && declared.entry.isPlain))) report(format, given ?? source);
  if (typeof options?.value !== 'string') return;
  // A computed value of an option may as well be a number.
  const text = options.value.replaceAll(`=${UNKNOWN}`, '=1');
  const faults = (typeof format === 'string' ? [format] : (['tar', 'zip'] as const)).map((one) =>
    outcomeOf(() => parseOptions(text, one)),
  );
  if (faults.every((fault) => fault instanceof UserError) && !isUnknown(faults[0]?.message))
    report(faults[0] as UserError, options);
}

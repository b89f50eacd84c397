import type { Call, JobRequest } from '@saltern/client';
import { pack, toJson } from '@saltern/codecs';
import { parseFunctionArguments } from '@saltern/jobs';
import type { JobWords } from '@saltern/overview';
import { quoteShellWord } from '@saltern/text';
import { str, unlessUserError, type Value } from '@saltern/values';

// From a stored job back to what one would type for it.

/** The ways to write a value on one line, the plainest first. In quotes, a `#` would keep the quotes. */
function spellingsOf(value: Value): string[] {
  const json = unlessUserError(() => toJson(value, { ensureAscii: false }).replaceAll('#', '\\x23'));
  const isPlain = typeof value !== 'object' && /^[^\p{Cc}]+$/u.test(str(value)) && str(value).trim() !== '';
  return [...(isPlain ? [str(value)] : []), ...(json === undefined ? [] : [json])];
}

/** Nothing if an argument has no spelling that is read as just that again. */
export function wordsOf({ fun, args, kwargs }: Call): string[] | undefined {
  const reads = (word: string, ...wanted: Value[]): boolean => {
    const read = parseFunctionArguments(fun, [word]);
    return Buffer.compare(pack([read.args, read.kwargs]), pack(wanted)) === 0;
  };
  const words = [
    ...args.map((value) => spellingsOf(value).find((word) => reads(word, [value], new Map()))),
    ...Array.from(kwargs, ([name, value]) =>
      spellingsOf(value)
        .map((text) => `${str(name)}=${text}`)
        .find((word) => reads(word, [], new Map([[name, value]]))),
    ),
  ];
  return words.every((word) => word !== undefined) ? words : undefined;
}

/** Nothing for a job that takes more than these words to say. */
export function jobWordsOf(request: JobRequest): JobWords | undefined {
  const { calls, healthCheck, target, targetType } = request;
  const [words, checkWords] = [wordsOf(calls[0] as Call), healthCheck ? wordsOf(healthCheck) : []];
  if (!words || !checkWords || request.compound || request.delimiter || request.returners?.length) return undefined;
  if (Array.isArray(target) && (targetType !== 'list' || target.some((id) => /[\s,]/.test(id)))) return undefined;
  const options = {
    batch: request.batch,
    batch_per: request.batchPer,
    batch_wait: request.batchWaitSeconds,
    batch_safe_limit: request.batchSafeLimit,
    batch_safe_size: request.batchSafeSize,
    failhard: request.failhard || undefined,
    max_failures: request.maxFailures,
    health_check: healthCheck && [healthCheck.fun, ...checkWords].map(quoteShellWord).join(' '),
    health_timeout: request.healthTimeoutSeconds,
    soak: request.soakSeconds,
    undo_on_failure: request.undoOnFailure || undefined,
    undo_if_cut_off: request.undoIfCutOffSeconds,
    drain: request.drain,
    restore: request.restore,
    queue_offline: request.queueOfflineSeconds,
    subset: request.subset,
    timeout: request.timeoutSeconds,
  };
  return {
    tgt: [target].flat().join(),
    tgt_type: targetType,
    fun: (calls[0] as Call).fun,
    words,
    options: Object.fromEntries(
      Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [[name, str(value)]])),
    ),
  };
}

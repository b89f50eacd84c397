import { shortened } from '@saltern/host';
import { isMapping, type Value } from '@saltern/values';

/** A text is never made shorter than this, so names and ordinary comments stay whole. */
const SHORTEST_BYTES = 1024;
const NOTE_BYTES = 64;

/** A state run's return is of use without some of its text, which data is not. */
const isStateReport = (value: Value): boolean =>
  isMapping(value) && [...value.values()].some((result) => isMapping(result) && result.has('__run_num__'));

function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  return isMapping(value) ? new Map(Array.from(value, ([key, item]) => [key, mapTexts(item, change)])) : value;
}

/** Only in state reports, which may be those of a compound job. */
function mapReportTexts(value: Value, change: (text: string) => string): Value {
  if (isStateReport(value)) return mapTexts(value, change);
  if (!isMapping(value)) return value;
  return new Map(Array.from(value, ([fun, part]) => [fun, isStateReport(part) ? mapTexts(part, change) : part]));
}

/** Cuts the longest texts of a state report to one length, the greatest that saves `excessBytes`. */
export function shortenedBy(value: Value, excessBytes: number): Value {
  const sizes: number[] = [];
  mapReportTexts(value, (text) => {
    sizes.push(Buffer.byteLength(text));
    return text;
  });
  sizes.sort((a, b) => b - a);
  let [total, limit] = [0, 0];
  for (const [index, size] of sizes.entries()) {
    total += size;
    limit = Math.floor((total - excessBytes) / (index + 1)) - NOTE_BYTES;
    if (limit >= (sizes[index + 1] ?? 0)) break;
  }
  return mapReportTexts(value, (text) => shortened(text, Math.max(limit, SHORTEST_BYTES)));
}

import { LARGEST_DIFFED_BYTES, unifiedDiff } from '@saltern/text';
import { type Mapping, repr, str, type Value } from '@saltern/values';

const section = (title: string, body: string): string => `${title} :\n${'-'.repeat(title.length + 1)}\n${body}\n`;

/** What `survey.diff` prints before its pools. The minions chose these texts, so the master does not compare them. */
export function surveyReport(pools: readonly Mapping[]): string {
  const read = pools.map((each) => ({ minions: each.get('pool') as Value[], text: str(each.get('result') ?? '') }));
  const [first] = read;
  return read
    .map((each) => {
      const { minions, text } = each;
      const heading = section('minion pool', repr(minions)) + section('pool size', `    ${minions.length}`);
      if (!first || each === first) return `${heading}${section('pool result', `    ${text}`)}\n`;
      const names: [string, string] = [str(first.minions[0] ?? ''), str(minions[0] ?? '')];
      const isTooLarge = Math.max(first.text.length, text.length) > LARGEST_DIFFED_BYTES;
      const diff = isTooLarge ? 'Too large to compare\n' : unifiedDiff(`${first.text}\n`, `${text}\n`, names);
      return `${heading}${section(`differences from "${names[0]}" results`, diff)}\n`;
    })
    .join('');
}

/** A text with the minion's own id made general, so that minions that differ only in it fall into one group. */
export function withoutId(text: string, minion: string): string {
  if (!text.includes(minion)) return text;
  const escaped = minion.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, 'gu'), '<id>');
}

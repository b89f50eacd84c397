import { append } from '@saltern/values';
import type { Impact, ImpactGroup } from './report.ts';

/** Longer than any run of backticks in the text, so that nothing in that can end the code. */
function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longest + 1));
}

function code(name: string): string {
  const text = name.replace(/[\p{Cc}\u2028\u2029]/gu, '?');
  const [fence, gap] = [fenceFor(text, 1), /^[` ]|[` ]$|^$/.test(text) ? ' ' : ''];
  return fence + gap + text + gap + fence;
}

function block(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

const list = (names: readonly string[]): string => names.map(code).join(', ');
const count = ({ length }: readonly string[]): string => `${length} minion${length === 1 ? '' : 's'}`;

function groupSection({ minions, added, removed, changed, pillar, files }: ImpactGroup): string[] {
  const lists = Object.entries({ Minions: minions, Added: added, Removed: removed, Changed: changed, Pillar: pillar });
  return [
    `### Changes on ${count(minions)}`,
    lists.flatMap(([label, names]) => (names.length > 0 ? `- ${label}: ${list(names)}` : [])).join('\n'),
    ...Object.entries(files).flatMap(([path, diff]) => [`File ${code(path)}:`, block(diff, 'diff')]),
  ];
}

function reasonSections(label: string, reasons: Record<string, string>): string[] {
  const alike = new Map<string, string[]>();
  for (const [minion, reason] of Object.entries(reasons)) append(alike, reason, minion);
  return [...alike].flatMap(([reason, minions]) => [
    `### ${label} ${count(minions)}`,
    `- Minions: ${list(minions)}`,
    block(reason, 'text'),
  ]);
}

/** For a merge request. Every name and diff is code, so none can be a link, a mention or HTML. */
export function impactAsMarkdown({ groups, unchanged, failed, unknown }: Impact): string {
  const counts = [
    `${groups.flatMap(({ minions }) => minions).length} changed`,
    `${unchanged.length} unchanged`,
    `${Object.keys(failed).length} failed`,
    `${Object.keys(unknown).length} unknown`,
  ];
  const sections = [
    `## Impact on minions: ${counts.join(', ')}`,
    ...reasonSections('Fails to compile for', failed),
    ...groups.flatMap(groupSection),
    ...reasonSections('Unknown for', unknown),
    ...(unchanged.length > 0 ? [`### No change on ${count(unchanged)}`, `- Minions: ${list(unchanged)}`] : []),
  ];
  return `${sections.join('\n\n')}\n`;
}

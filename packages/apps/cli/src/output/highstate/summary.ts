import { countResults, durationOf, type StateResult } from '@saltern/jobs';
import { floatText } from '@saltern/values';
import type { Style } from '../style.ts';

const LABEL_WIDTH = 'Succeeded: '.length;

function runTime(states: readonly StateResult[], width: number): string {
  const totalMs = states.reduce((sum, state) => sum + durationOf(state), 0);
  const [amount, unit] = totalMs > 999 ? [totalMs / 1000, 's'] : [totalMs, 'ms'];
  return `Total run time: ${amount.toFixed(3).padStart(width - 5)} ${unit}`;
}

/** The counts under a run. `warned` is how many states were shown with warnings. */
export function summaryLines(host: string, states: readonly StateResult[], warned: number, style: Style): string[] {
  const { paint, settings } = style;
  const { passed, failed, pending, changed } = countResults(states);
  const width = LABEL_WIDTH + (states.length > 0 ? String(Math.max(passed, failed, pending, warned)).length : 0);
  const row = (label: string, figure: number | string): string =>
    `${label}: ${String(figure).padStart(width - label.length - 2)}`;
  const share = (count: number): string => floatText(Math.round((count / states.length) * 10_000) / 100);

  const details = [
    ...(pending > 0 ? [paint('lightYellow', `unchanged=${pending}`)] : []),
    ...(changed > 0 ? [paint('green', `changed=${changed}`)] : []),
  ];
  const failureColour = failed > 0 ? 'red' : 'cyan';
  const lines = [
    paint('cyan', `\nSummary for ${host}\n${'-'.repeat(width)}`),
    paint('green', row('Succeeded', passed + pending)) + (details.length > 0 ? ` (${details.join(', ')})` : ''),
    paint(failureColour, row('Failed', failed)),
  ];
  if (settings.state_output_pct && states.length > 0) {
    lines.push(paint('green', row('Success %', share(passed + pending))));
    lines.push(paint(failureColour, row('Failure %', share(failed))));
  }
  if (warned > 0) lines.push(paint('lightRed', row('Warnings', warned)));
  lines.push(paint('cyan', `${'-'.repeat(width)}\nTotal states run: ${String(states.length).padStart(width - 7)}`));
  if (settings.state_output_profile) lines.push(paint('cyan', runTime(states, width)));
  return lines;
}

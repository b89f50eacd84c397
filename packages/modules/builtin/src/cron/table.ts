import { type EditedLines, type Line, textOf } from '@saltern/kit';

/** Salt's own line, so that either program understands a crontab that the other wrote. */
const MARKER = '# Lines below here are managed by Salt, do not edit';
const IDENTIFIER = 'SALT_CRON_IDENTIFIER:';
const DISABLED = '#DISABLED#';

const JOB_LINE = /^(@\S+|[\d*~]\S*(?:\s+\S+){4})\s+(\S.*)$/s;
const VARIABLE_LINE = /^\s*([^\s=#]+)\s*=(.*)$/s;

export interface Job {
  /** The five fields, or one such as `@reboot`. */
  readonly schedule: readonly string[];
  readonly command: string;
  readonly identifier?: string;
  readonly comment?: string;
  readonly commented: boolean;
}

interface Variable {
  readonly name: string;
  readonly value: string;
}

/** A job with the comments above it, a variable, or any other line. */
export interface Entry {
  readonly lines: EditedLines;
  readonly job?: Job;
  readonly variable?: Variable;
}

export interface CronTable {
  /** All above the marker, which is the user's own. */
  readonly own: EditedLines;
  readonly marker: Line | string;
  readonly entries: readonly Entry[];
}

export const isSpecial = (job: Job): boolean => job.schedule.length === 1;

function parseJob(text: string, comments: readonly Line[]): Job | undefined {
  const commented = text.startsWith(DISABLED);
  const [, schedule, command] = JOB_LINE.exec(text.slice(commented ? DISABLED.length : 0).trim()) ?? [];
  if (schedule === undefined || command === undefined) return undefined;
  const [comment, identifier] = comments
    .map((line) => line.text.replace(/^# ?/, ''))
    .join('\n')
    .split(IDENTIFIER);
  const labels = {
    comment: comments.length > 0 ? comment?.trimEnd() : undefined,
    identifier: identifier?.split('\n')[0]?.trim(),
  };
  return { schedule: schedule.split(/\s+/), command, commented, ...labels };
}

export function parseTable(lines: readonly Line[]): CronTable {
  const at = lines.findIndex(({ text }) => text.trimEnd() === MARKER);
  if (at < 0) return { own: lines, marker: MARKER, entries: [] };
  const entries: Entry[] = [];
  let comments: Line[] = [];
  for (const line of lines.slice(at + 1)) {
    const isComment = line.text.startsWith('#') && !line.text.startsWith(DISABLED);
    const job = isComment ? undefined : parseJob(line.text, comments);
    const [, name, value = ''] = VARIABLE_LINE.exec(line.text) ?? [];
    if (isComment) comments.push(line);
    else if (job) entries.push({ lines: [...comments, line], job });
    else
      entries.push({ lines: comments }, { lines: [line], variable: name ? { name, value: value.trim() } : undefined });
    if (!isComment) comments = [];
  }
  return { own: lines.slice(0, at), marker: lines[at] as Line, entries: [...entries, { lines: comments }] };
}

/** cron passes over a last line that has no end, so every line is given one. */
export function tableLines({ own, marker, entries }: CronTable): EditedLines {
  const lines = [...own, marker, ...entries.flatMap((entry) => entry.lines)];
  return lines.map((line) => (typeof line === 'string' || line.end ? line : textOf(line)));
}

function jobEntry(job: Job): Entry {
  const label = [job.comment, job.identifier && IDENTIFIER + job.identifier].filter(Boolean).join(' ');
  const comments = label === '' ? [] : label.split(/\r\n|[\r\n]/).map((line) => `# ${line}`);
  return { job, lines: [...comments, `${job.commented ? DISABLED : ''}${job.schedule.join(' ')} ${job.command}`] };
}

/** Salt's order: variables, then jobs, then special jobs. */
const rankOf = ({ job, variable }: Entry): number => (variable ? 0 : job ? (isSpecial(job) ? 2 : 1) : Number.NaN);

function withEntry(table: CronTable, entry: Entry, old: Entry | undefined): CronTable {
  if (old && rankOf(old) === rankOf(entry)) {
    return { ...table, entries: table.entries.map((held) => (held === old ? entry : held)) };
  }
  const entries = table.entries.filter((held) => held !== old);
  const at = entries.findLastIndex((held) => rankOf(held) <= rankOf(entry)) + 1;
  return { ...table, entries: entries.toSpliced(at, 0, entry) };
}

/** The entry with this identifier, or else one with none and this command. */
export function findJob({ entries }: CronTable, command: string, identifier: string | undefined): Entry | undefined {
  const named = identifier ? entries.find(({ job }) => job?.identifier === identifier) : undefined;
  return named ?? entries.find(({ job }) => job?.command === command && !job.identifier);
}

export const findVariable = ({ entries }: CronTable, name: string): Entry | undefined =>
  entries.findLast(({ variable }) => variable?.name === name);

export interface TableEdit {
  readonly table: CronTable;
  readonly outcome: 'new' | 'updated' | 'present' | 'removed' | 'absent';
}

function setEntry(table: CronTable, entry: Entry, old: Entry | undefined, isSame: boolean): TableEdit {
  if (isSame) return { table, outcome: 'present' };
  return { table: withEntry(table, entry, old), outcome: old ? 'updated' : 'new' };
}

/** A job that is given no comment keeps the one that it has. */
export function setJob(table: CronTable, job: Job): TableEdit {
  const old = findJob(table, job.command, job.identifier);
  const entry = jobEntry({ ...job, comment: job.comment?.trimEnd() ?? old?.job?.comment });
  const isSame = old?.job !== undefined && jobEntry(old.job).lines.join('\n') === entry.lines.join('\n');
  return setEntry(table, entry, old, isSame);
}

export function setVariable(table: CronTable, variable: Variable): TableEdit {
  const old = findVariable(table, variable.name);
  // Debian's crontab refuses a bare `NAME=`.
  const written = (value: string): string => (['', "''"].includes(value.trim()) ? '""' : value);
  const entry = { variable, lines: [`${variable.name}=${written(variable.value)}`] };
  const isSame = old?.variable !== undefined && written(old.variable.value) === written(variable.value).trim();
  return setEntry(table, entry, old, isSame);
}

function removeEntries(table: CronTable, isDoomed: (entry: Entry) => boolean): TableEdit {
  const entries = table.entries.filter((entry) => !isDoomed(entry));
  return { table: { ...table, entries }, outcome: entries.length < table.entries.length ? 'removed' : 'absent' };
}

type Fields = readonly (string | undefined)[];

/** The identifier is the command by default. A job is removed only if it has the fields of `schedule` that are given. */
export function removeJob(table: CronTable, command: string, identifier = command, schedule: Fields = []): TableEdit {
  const fits = (held: string | undefined, field: string | undefined): boolean =>
    field === undefined || field.toLowerCase() === held?.toLowerCase() || (field === 'random' && held !== '*');
  const entries = table.entries.filter(({ job }) => schedule.every((field, at) => fits(job?.schedule[at], field)));
  const found = findJob({ ...table, entries }, command, identifier);
  return removeEntries(table, (entry) => entry === found);
}

export const removeVariable = (table: CronTable, name: string): TableEdit =>
  removeEntries(table, ({ variable }) => variable?.name === name);

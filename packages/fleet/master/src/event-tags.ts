const JOBS = 'Whoever started the job, may call `jobs.lookup_jid`, or controls the fleet';
const KEYS = 'Whoever may call `key.list_all`, or controls the fleet';
const MINION = 'Whoever controls that minion';
const CALLER = 'Whoever called it';

/** `data` has the names of its main entries. `shownTo` says in words what access/visibility.ts decides. */
const event = (when: string, data: string, shownTo: string) => ({ when, data: data.split(' '), shownTo });

/** The tags under `salt/`, for the reference. A part in capitals stands for any text. */
export const EVENT_TAGS = {
  'salt/auth': event(
    'A minion presents its key. `id` is unverified. `act` is `duplicate` for a clone that was refused.',
    'id act result pub',
    KEYS,
  ),
  'salt/key': event('A key is accepted, rejected or deleted.', 'id act result', KEYS),
  'salt/presence/change': event(
    'With `presence_events`, minions have come or gone in the last second.',
    'new lost',
    KEYS,
  ),
  'salt/presence/present': event('With each such change, and every `loop_interval` seconds.', 'present', KEYS),
  'salt/minion/ID/start': event(
    "A minion's daemon can take jobs. `grains` has those of `start_event_grains`.",
    'id grains',
    'Whoever may run anything on that minion',
  ),
  'salt/job/JID/new': event('A job is stored.', 'jid fun arg tgt tgt_type user minions missing metadata', JOBS),
  'salt/job/JID/ret/ID': event(
    'A minion returns, also from `salt-call` without `--no-return-event`. A scheduled job adds `schedule`.',
    'id jid fun fun_args return retcode success user metadata',
    JOBS,
  ),
  'salt/job/JID/prog/ID/N': event('With `state_events`, a state has ended.', 'id data.ret data.len', JOBS),
  'salt/state_result/JID/ID/NAME': event('A state with `fire_event` has ended.', 'id data.ret', MINION),
  'salt/batch/JID/new': event(
    'A job in batches is stored.',
    'jid fun user status total failed active left available_minions down_minions',
    JOBS,
  ),
  'salt/batch/JID/start': event('It begins.', 'available_minions down_minions metadata', JOBS),
  'salt/batch/JID/progress': event(
    'One of its minions has returned.',
    'jid fun user status total failed active left',
    JOBS,
  ),
  'salt/batch/JID/recover': event(
    'A restarted master, or another of its cluster, has taken it up.',
    'jid fun user status total failed active left',
    JOBS,
  ),
  'salt/batch/JID/complete': event(
    'It has run to its end.',
    'jid status failed done_minions down_minions timedout_minions skipped_minions',
    JOBS,
  ),
  'salt/batch/JID/halted': event(
    'It has ended early.',
    'jid status reason failed done_minions down_minions timedout_minions skipped_minions',
    JOBS,
  ),
  'salt/batch/JID/done': event(
    'After either of those.',
    'available_minions down_minions done_minions timedout_minions metadata',
    JOBS,
  ),
  'salt/batch/JID/undone/ID': event(
    'At the end of a job, this minion has been undone. `undo` is its stage.',
    'jid id undo undo_jid',
    JOBS,
  ),
  'salt/batch/JID/not_undone/ID': event('It was to be undone, and was not.', 'jid id undo undo_jid reason', JOBS),
  'salt/batch/JID/still_drained/ID': event('It was drained and not restored.', 'jid id', JOBS),
  'salt/drift/ID/STAGE': event(
    'States have drifted (`found`) or are right again (`cleared`). `drifted` counts all that now are.',
    'id states drifted',
    MINION,
  ),
  'salt/beacon/ID/NAME': event('A beacon reports. Each kind adds to the tag and the data.', 'id', MINION),
  'salt/run/JID/new': event(
    'A runner starts. Those whose arguments or results are secret, and those of the console, send no events.',
    'jid fun fun_args user',
    CALLER,
  ),
  'salt/run/JID/ret': event('It has ended.', 'jid fun fun_args user return success', CALLER),
  'salt/wheel/JID/new': event('A wheel function starts.', 'jid fun fun_args user', CALLER),
  'salt/wheel/JID/ret': event('It has ended.', 'jid fun fun_args user return success', CALLER),
  'salt/netapi/hook/PATH': event(
    'A webhook comes. `post` is the parsed body, and `headers` has no token or cookie.',
    'post body headers user',
    'Whoever sent it, or controls the fleet',
  ),
  'salt/reactor/loop': event('The reactor has stopped a loop.', 'file last_tag minion', 'Whoever controls the fleet'),
};

type Part<Text extends string> = Text extends Uppercase<Text> ? string : Text;
type Filled<Tag extends string> = Tag extends `${infer First}/${infer Rest}`
  ? `${Part<First>}/${Filled<Rest>}`
  : Part<Tag>;

/** Makes the compiler refuse a tag that is spelled out under `salt/` and is not in the table. */
export type Listed<Tag extends string> = Tag extends `salt/${string}`
  ? Extract<Tag, Filled<keyof typeof EVENT_TAGS>>
  : Tag;

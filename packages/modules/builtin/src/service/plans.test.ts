import { describe } from 'vitest';
import { testPlans } from '../../../../../test/support/plans.ts';
import { states as masks } from './masks.ts';
import { states } from './states.ts';

const SHOW =
  'systemctl show --property=Id,Names,LoadState,ActiveState,NeedDaemonReload,Type,RemainAfterExit,Result,InvocationID,MainPID';

const booted = (shown, fileState = 'enabled') => ({
  '/run/systemd/system/other.service': '',
  'systemctl is-enabled web.service': fileState,
  [`${SHOW} -- web.service`]: shown.replaceAll(' ', '\n'),
});
const [UP, DOWN] = [booted('ActiveState=active'), booted('ActiveState=inactive', 'disabled')];
const WEB = { name: 'web' };

describe('running', () =>
  testPlans(states.running, [
    [
      'leaves one that runs',
      { ...WEB, enable: true },
      UP,
      [],
      { changes: [], did: 'The service web is already running' },
    ],
    ['starts and enables', { ...WEB, enable: true }, DOWN, [], { did: 'Service web has been enabled, and is running' }],
    [
      'has a changed unit file read',
      WEB,
      booted('ActiveState=active NeedDaemonReload=yes'),
      ['$ systemctl daemon-reload'],
      { changes: [] },
    ],
    [
      'waits for a missing unit',
      WEB,
      booted('LoadState=not-found', ''),
      [],
      { unmet: 'The named service web is not available' },
    ],
  ]));

describe('dead', () =>
  testPlans(states.dead, [
    ['leaves one that is dead', WEB, DOWN, [], { changes: [] }],
    ['stops one that keeps restarting', WEB, booted('ActiveState=activating'), [], { changes: [{ web: false }] }],
  ]));

describe('masked', () =>
  testPlans(masks.masked, [
    ['masks', WEB, UP, ['$ systemctl mask web.service'], { changes: [{ masked: { old: false, new: true } }] }],
    ['masks until the next boot', { name: 'a.timer', runtime: true }, UP, ['$ systemctl mask --runtime a.timer']],
  ]));

describe('unmasked', () =>
  testPlans(masks.unmasked, [
    ['leaves a unit without a mask', WEB, UP, [], { did: 'Service web was already unmasked' }],
  ]));

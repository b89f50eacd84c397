import { type BeaconOptions, readBeacon } from '@saltern/schedule';
import { type LooseRecord, toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { changeFilter, loadSensor } from './readings.ts';
import { type BeaconEvent, BeaconSender } from './sender.ts';
import type { SensorEvent } from './sensor.ts';

test.each([
  ['the first and each change', { emitatstartup: true }, 'aabba', 'a.b.a'],
  ['not the first', { emitatstartup: false }, 'aabba', '..b.a'],
  ['only what lasts for the delay', { emitatstartup: true, delay: 2 }, 'abbabbbb', 'a.....b.'],
])('onchangeonly tells %s', (_name, rule, readings, told) => {
  const hasChanged = changeFilter({ onchangeonly: true, ...rule });
  expect([...readings].map((reading, second) => (hasChanged(reading, second * 1000) ? reading : '.')).join('')).toBe(
    told,
  );
});

test.each<[LooseRecord, number[]]>([
  [{}, [0, 1, 1, 0, 1]],
  [{ onchangeonly: true, emitatstartup: false }, [0, 1, 0, 1, 1]],
])('the load beacon with %j', (more, counts) => {
  const { options } = readBeacon('load', toValue([{ averages: { '1m': [0.5, 2] }, ...more }]), expect.fail);
  const loads = [1, 3, 4, 1, 0];
  const sensor = loadSensor(options as BeaconOptions<'load'>, () => [loads.shift() as number, 99, 99]);
  expect(counts.map(() => (sensor.look(0) as SensorEvent[]).length)).toEqual(counts);
});

test('events that cannot be sent give way to newer ones', () => {
  const sent: BeaconEvent[][] = [];
  const sender = new BeaconSender((events) => new Promise(() => sent.push(events)));
  const flood = Array.from({ length: 700 }, (_, index) => ({ tag: String(index), data: new Map() }));
  expect([sender.send(flood), sender.send(flood)]).toEqual([0, 300]);
  expect(sent.map(({ length }) => length)).toEqual([100]);
});

import type { BeaconOptions } from '@saltern/schedule';
import { FileTail, MOST_BYTES_A_LOOK } from './file-tail.ts';
import type { Sensor } from './sensor.ts';

const LONGEST_LINE = 8192;

export function logSensor({ file, tags }: BeaconOptions<'log'>): Sensor {
  const tail = new FileTail(
    file,
    (bytes) => bytes.lastIndexOf('\n') + 1 || (bytes.length < MOST_BYTES_A_LOOK ? 0 : bytes.length),
  );
  return {
    look: () =>
      (
        tail
          .read()
          .toString()
          .match(/[^\n]+/g) ?? []
      )
        .map((line) => line.replace(/\r$/, '').slice(0, LONGEST_LINE))
        .flatMap((raw) =>
          tags
            .filter(({ matches }) => matches(raw))
            .map(({ tag }) => ({ tag, data: { match: 'yes', raw, error: '' } })),
        ),
    close: () => tail.close(),
  };
}

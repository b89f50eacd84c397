import { expect, test } from 'vitest';
import { isPlaceholder, parseRecords } from './records.ts';

const OUTPUT = `# dmidecode 3.4
SMBIOS 2.8 present.

Handle 0x0000, DMI type 0, 24 bytes
BIOS Information
\tVendor: Example
\tVersion: Not Specified
\tCharacteristics:
\t\tPCI is supported
\t\tBIOS is upgradeable

Handle 0x1100, DMI type 17, 40 bytes
Memory Device
\tSerial Number: 0042
\tRank: 2

Handle 0x7F00, DMI type 127, 4 bytes
End Of Table

`;

const dataOf = (selection) => parseRecords(OUTPUT, selection).map(({ data }) => data && Object.fromEntries(data));

test('records hold their last field too, with lists and numbers, and without placeholders', () => {
  expect(dataOf({ clean: true })).toEqual([
    { vendor: 'Example', characteristics: ['PCI is supported', 'BIOS is upgradeable'] },
    { serial_number: '0042', rank: 2 },
  ]);
  expect(parseRecords(OUTPUT, { clean: true })[1]).toMatchObject({ handle: '0x1100', type: 17 });
});

test('fields select, and without clean an empty record stays', () => {
  expect(dataOf({ clean: false, fields: ['version'] })).toEqual([{ version: 'Not Specified' }, undefined, undefined]);
});

test.each([
  ['system-uuid', 'Not Settable', true],
  ['system-uuid', '4c4c4544-0042-3510-8052-b4c04f4e3432', false],
  ['system-serial-number', '0123456789', true],
  ['system-manufacturer', 'To Be Filled By O.E.M.', true],
  ['system-product-name', 'PowerEdge R640', false],
])('%s: %s', (field, value, expected) => expect(isPlaceholder(field, value)).toBe(expected));

import { X509Certificate } from 'node:crypto';
import { localHost } from '@saltern/host';
import type { BeaconOptions } from '@saltern/schedule';
import { DAY_MS, integer, type LooseRecord, type Mapping, messageOf, str } from '@saltern/values';
import type { Ask, Sensor } from './sensor.ts';

function nameFields(role: string, name: object = {}): LooseRecord {
  const parts = Object.entries(name).flatMap(([key, values]) => [values].flat().map((value) => [key, String(value)]));
  return {
    [role]: parts.map(([key, value]) => `${key}="${value}"`).join(),
    [`${role}_dict`]: Object.fromEntries(parts),
  };
}

function timeFields(role: string, time: string): LooseRecord {
  const text = new Date(time).toISOString().replace('T', ' ').replace('.000', '');
  return { [role]: text, [`${role}_raw`]: text.replace(/[-: ]/g, '') };
}

async function describe(path: string, certificate: X509Certificate, ask: Ask): Promise<LooseRecord> {
  const details = (await ask('x509.read_certificate', certificate.toString())) as Mapping;
  const { issuer, subject } = certificate.toLegacyObject();
  return {
    cert_path: path,
    ...nameFields('issuer', issuer),
    ...nameFields('subject', subject),
    ...timeFields('notAfter', certificate.validTo),
    ...timeFields('notBefore', certificate.validFrom),
    serial_number: integer(BigInt(`0x${certificate.serialNumber.replace('-', '')}`)),
    signature_algorithm: details.get('signature_algorithm'),
    // As the certificate encodes it.
    version: Number(details.get('version')) - 1,
    extensions: Array.from(details.get('extensions') as Mapping, ([ext_name, value]) => ({
      ext_name,
      ext_data: (ext_name === 'subjectAltName' && certificate.subjectAltName) || str(value),
    })),
    has_expired: Date.parse(certificate.validTo) < Date.now(),
  };
}

export function certificateSensor(
  files: BeaconOptions<'cert_info'>,
  ask: Ask,
  complain: (message: string) => void,
): Sensor {
  return {
    async look() {
      const [certificates, faults]: [LooseRecord[], string[]] = [[], []];
      for (const { path, notifyDays } of files) {
        try {
          const bytes = localHost.files.read(path);
          if (!bytes) throw new Error('there is no such file');
          const certificate = new X509Certificate(bytes);
          const daysLeft = Math.floor((Date.parse(certificate.validTo) - Date.now()) / DAY_MS);
          if (notifyDays < 0 || daysLeft <= notifyDays) certificates.push(await describe(path, certificate, ask));
        } catch (error) {
          faults.push(`Unable to load certificate ${path} (${messageOf(error)})`);
        }
      }
      if (faults.length > 0) complain(faults.join('; '));
      return certificates.length > 0 ? [{ data: { certificates } }] : [];
    },
  };
}

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readCents, readWhole } from '../../services/lab/console/amounts.ts';

test('a price is read as people type it', () => {
  const prices = {
    1250: [
      '12.50',
      '12,50',
      '12,5',
      ' $12.50 ',
      '12,50 $',
      'US$ 12.5',
      '12.50 usd',
      '012.50',
      '\u200f١٢٫٥٠',
      '۱۲٫۵',
      '१२.५०',
      '＄１２．５０',
    ],
    125000: ['1250', '1,250.00', '1.250,00', '1 250', '1\u202f250,00', "1'250.–", '1.250,-', '١٬٢٥٠', '$1,250.'],
    123456700: ['1,234,567', '1.234.567', '12,34,567'],
    50: ['.5', ',50', '0,50'],
    1999: ['19.99'],
    0: ['0'],
    2000000000: ['$20,000,000.00'],
  };
  for (const [cents, spellings] of Object.entries(prices))
    for (const typed of spellings) assert.equal(readCents(typed), Number(cents), typed);
});

test('a price that could mean two things, or nothing, is refused with the cause', () => {
  const refusals = [
    [/could mean 1250 or 1\.25\./, ['1,250', '1.250', '$1,250']],
    [/in dollars, not/, ['12,50 €', '£12', '50¢']],
    [/at most \$20,000,000\.00/, ['20000000.01', '9'.repeat(40)]],
    [
      /such as 12\.50/,
      ['', '$', '.', '-5', '1e3', '12 50', '1,25,0', '1.250.00', '0,125', '12.3456', '12²', '1x000', '1,2.5'],
    ],
  ] as const;
  for (const [cause, spellings] of refusals)
    for (const typed of spellings) assert.throws(() => readCents(typed), cause, typed);
});

test('a whole number may be grouped, and is never rounded or stripped', () => {
  for (const typed of ['1000', '1,000', '1.000', '1 000', '١٠٠٠']) assert.equal(readWhole('It', typed, 1, 1000), 1000);
  for (const typed of ['1,5', '1.5', '0', '1001', '', '5m'])
    assert.throws(() => readWhole('It', typed, 1, 1000), /It must be a whole number from 1 to 1,000\./, typed);
});

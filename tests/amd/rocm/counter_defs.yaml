# Counters of the stand-in, under names that AMD's definitions have too. driver/counters.hpp says
# what each counts.
rocprofiler-sdk:
  counters-schema-version: 1
  counters:
  - name: GRBM_GUI_ACTIVE
    description: Busy cycles
    definitions:
    - {architectures: [gfx90a, gfx1100], block: GRBM, event: 2}
  - name: SQ_WAVES
    description: Waves started
    definitions:
    - {architectures: [gfx90a, gfx1100], block: SQ, event: 4}
  - name: SQ_LEVEL_WAVES
    description: Waves that are resident
    definitions:
    - {architectures: [gfx90a, gfx1100], block: SQ, event: 5}
  - name: SQ_INSTS
    description: Instructions
    definitions:
    - {architectures: [gfx90a, gfx1100], block: SQ, event: 25}
  - name: TA_TA_BUSY
    description: Busy cycles of an address unit
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TA, event: 10}
  - name: TCC_HIT
    description: Hits
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TCC, event: 17}
  - name: TCC_MISS
    description: Misses
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TCC, event: 19}
  - name: TCC_REQ
    description: Requests
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TCC, event: 3}
  - name: TCC_EA_RDREQ
    description: Reads from memory
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TCC, event: 2}
  - name: TCC_EA_WRREQ
    description: Writes to memory
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TCC, event: 1}
  - name: TD_TD_BUSY
    description: Of a block that the stand-in lacks
    definitions:
    - {architectures: [gfx90a, gfx1100], block: TD, event: 1}
  - name: FETCH_SIZE
    description: KiB read
    definitions:
    - {architectures: [gfx90a, gfx1100], expression: 'reduce(TCC_EA_RDREQ,sum)/16'}
  - name: WRITE_SIZE
    description: KiB written
    definitions:
    - {architectures: [gfx90a, gfx1100], expression: 'reduce(TCC_EA_WRREQ,sum)/16'}
  - name: WAVE_CYCLES
    description: Resident waves in each cycle
    definitions:
    - {architectures: [gfx90a, gfx1100], expression: 'accumulate(SQ_LEVEL_WAVES,HIGH_RES)'}
  - name: OccupancyPercent
    description: Resident waves, of the 256 that fit
    definitions:
    - architectures: [gfx90a]
      expression: 100*reduce(WAVE_CYCLES,sum)/GRBM_GUI_ACTIVE/256

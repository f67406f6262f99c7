// One SDR SDRAM at its pins, for simulation: burst length 1, CAS latency from the mode register.
// It stores data and checks no timing.
//
// Only a row's worth of lines is held for each bank, and a line is fetched when first used, since $fread
// is slow. The rest stays in the file IMAGE, which the chips share: pages in order of row, then bank; in
// each, CHIPS runs of big-endian words. With KEEP 0, or no such file, every cell starts at zero.
`timescale 1ns / 1ps
module voxmem_sdram #(
    parameter BANKS = 4, COLUMNS = 512, CHIPS = 1, CHIP = 0, IMAGE = "sdram.bin", KEEP = 1
) (
    input clk, cke, cs_n, ras_n, cas_n, we_n,
    input [1:0] dqm, ba,
    input [12:0] a,
    input [15:0] d,
    output reg [15:0] q
);
  localparam LOAD_MODE = 0, ACTIVATE = 3, WRITE = 4, READ = 5, NOP = 7;
  localparam PAGE_BYTES = 2 * COLUMNS * CHIPS, GIB = 1 << 30;
  localparam LINE = COLUMNS < 64 ? COLUMNS : 64, LINES = BANKS * COLUMNS / LINE;
  // What an undriven bus shows, so that data taken on the wrong clock is wrong.
  localparam [15:0] FLOATING = 16'hdead;

  reg [15:0] cells[0:BANKS*COLUMNS-1];
  integer open_page[0:BANKS-1], held_page[0:LINES-1];
  reg [LINES-1:0] dirty = 0;
  reg [2:0] cas_latency = 0;
  reg [15:0] read1 = FLOATING, read2 = FLOATING;
  reg [1:0] dqm1 = 3;
  integer file, index, status, line, first;

  wire [2:0] command = cke && !cs_n ? {ras_n, cas_n, we_n} : NOP;
  wire [12:0] at = ba % BANKS * COLUMNS + {a[11], a[9:0]} % COLUMNS;

  initial begin
    q = FLOATING;
    for (index = 0; index < LINES; index = index + 1) held_page[index] = -1;
    for (index = 0; index < BANKS; index = index + 1) open_page[index] = -1;
    if (KEEP) file = $fopen(IMAGE, "ab");
    else file = $fopen(IMAGE, "wb");
    $fclose(file);
    file = $fopen(IMAGE, "r+b");
  end

  // $fseek takes 32 bits, and the file may be longer.
  task seek(input integer to_page);
    begin
      status = $fseek(file, to_page % (GIB / PAGE_BYTES) * PAGE_BYTES + 2 * (COLUMNS * CHIP + first % COLUMNS), 0);
      repeat (to_page / (GIB / PAGE_BYTES)) status = $fseek(file, GIB, 1);
    end
  endtask

  task swap_line(input integer page);
    begin
      first = line * LINE;
      if (dirty[line]) begin
        seek(held_page[line]);
        for (index = first; index < first + LINE; index = index + 1)
          $fwrite(file, "%c%c", cells[index][15:8], cells[index][7:0]);
      end
      seek(page);
      status = $fread(cells, file, first, LINE);
      for (index = first + status / 2; index < first + LINE; index = index + 1) cells[index] = 0;
      held_page[line] = page;
      dirty[line] = 0;
    end
  endtask

  always @(posedge clk) begin
    q <= dqm1 != 0 ? FLOATING : cas_latency == 2 ? read1 : read2;
    read2 <= read1;
    read1 <= FLOATING;
    dqm1 <= dqm;
    if (command == READ || command == WRITE) begin
      line = at / LINE;
      if (held_page[line] != open_page[ba%BANKS]) swap_line(open_page[ba%BANKS]);
    end
    case (command)
      READ: read1 <= cells[at];
      WRITE: begin
        cells[at] = {dqm[1] ? cells[at][15:8] : d[15:8], dqm[0] ? cells[at][7:0] : d[7:0]};
        dirty[line] = 1;
      end
      ACTIVATE: begin
        // Drops what was read ahead, since pages may have been added to the file.
        if (open_page[ba%BANKS] != a * BANKS + ba % BANKS) $fflush(file);
        open_page[ba%BANKS] = a * BANKS + ba % BANKS;
      end
      LOAD_MODE: cas_latency <= a[6:4];
      default: ;
    endcase
  end
endmodule

// CHIPS of them, with their pins side by side as VOXMEM has them.
module voxmem_sdrams #(
    parameter CHIPS = 64, BANKS = 4, COLUMNS = 512, IMAGE = "sdram.bin", KEEP = 1
) (
    input clk,
    input [CHIPS-1:0] cke, cs_n, ras_n, cas_n, we_n,
    input [2*CHIPS-1:0] dqm, ba,
    input [13*CHIPS-1:0] a,
    input [16*CHIPS-1:0] d,
    output [16*CHIPS-1:0] q
);
  genvar n;
  generate
    for (n = 0; n < CHIPS; n = n + 1) begin : chips
      voxmem_sdram #(
          .BANKS(BANKS), .COLUMNS(COLUMNS), .CHIPS(CHIPS), .CHIP(n), .IMAGE(IMAGE), .KEEP(KEEP)
      ) sdram (
          .clk(clk), .cke(cke[n]), .cs_n(cs_n[n]), .ras_n(ras_n[n]), .cas_n(cas_n[n]), .we_n(we_n[n]),
          .dqm(dqm[2*n+:2]), .ba(ba[2*n+:2]), .a(a[13*n+:13]), .d(d[16*n+:16]), .q(q[16*n+:16])
      );
    end
  endgenerate
endmodule

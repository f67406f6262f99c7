// VOXMEM wired to its SDRAMs, for simulation. The ports are the core's own, less the SDRAM pins.
`timescale 1ns / 1ps
module voxmem_board #(
    parameter CHIPS = 64, BANKS = 4, COLUMNS = 512, REQUEST_BITS = 48, RESPONSE_BITS = 512,
    parameter IMAGE = "sdram.bin", KEEP = 1
) (
    input clk, rst, quality,
    input [47:0] extent,
    input [REQUEST_BITS-1:0] request__payload,
    input [63:0] write__payload,
    input request__valid, write__valid, response__ready,
    output request__ready, write__ready, response__valid, ready, busy,
    output [RESPONSE_BITS-1:0] response__payload,
    output [47:0] counters__hits, counters__misses, counters__reopens, counters__conflicts, counters__stalls
);
  wire [CHIPS-1:0] cke, cs_n, ras_n, cas_n, we_n, dq_oe;
  wire [2*CHIPS-1:0] dqm, ba;
  wire [13*CHIPS-1:0] a;
  wire [16*CHIPS-1:0] dq_o, dq_i;

  voxmem core (
      .clk(clk), .rst(rst), .extent(extent), .quality(quality), .ready(ready), .busy(busy),
      .request__payload(request__payload), .request__valid(request__valid), .request__ready(request__ready),
      .write__payload(write__payload), .write__valid(write__valid), .write__ready(write__ready),
      .response__payload(response__payload), .response__valid(response__valid),
      .response__ready(response__ready),
      .counters__hits(counters__hits), .counters__misses(counters__misses),
      .counters__reopens(counters__reopens), .counters__conflicts(counters__conflicts),
      .counters__stalls(counters__stalls),
      .sdram__cke(cke), .sdram__cs_n(cs_n), .sdram__ras_n(ras_n), .sdram__cas_n(cas_n), .sdram__we_n(we_n),
      .sdram__dqm(dqm), .sdram__ba(ba), .sdram__a(a),
      .sdram__dq_o(dq_o), .sdram__dq_oe(dq_oe), .sdram__dq_i(dq_i)
  );

  voxmem_sdrams #(.CHIPS(CHIPS), .BANKS(BANKS), .COLUMNS(COLUMNS), .IMAGE(IMAGE), .KEEP(KEEP)) sdrams (
      .clk(clk), .cke(cke), .cs_n(cs_n), .ras_n(ras_n), .cas_n(cas_n), .we_n(we_n),
      .dqm(dqm), .ba(ba), .a(a), .d(dq_o), .q(dq_i)
  );
endmodule

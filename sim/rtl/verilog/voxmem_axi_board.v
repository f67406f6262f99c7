// VOXMEM with AXI, wired to its SDRAMs, for simulation. The ports are its own, less the SDRAM pins.
`timescale 1ns / 1ps
module voxmem_board #(
    parameter CHIPS = 64, BANKS = 4, COLUMNS = 512, REQUEST_BITS = 48, RESPONSE_BITS = 512,
    parameter IMAGE = "sdram.bin", KEEP = 1
) (
    input aclk, aresetn,
    input [REQUEST_BITS-1:0] s_axis_request_tdata,
    input [63:0] s_axis_write_tdata,
    input s_axis_request_tlast, s_axis_request_tvalid, s_axis_write_tvalid, m_axis_response_tready,
    output s_axis_request_tready, s_axis_write_tready, m_axis_response_tlast, m_axis_response_tvalid,
    output [RESPONSE_BITS-1:0] m_axis_response_tdata,
    input [7:0] s_axi_awaddr, s_axi_araddr,
    input [2:0] s_axi_awprot, s_axi_arprot,
    input [31:0] s_axi_wdata,
    input [3:0] s_axi_wstrb,
    input s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
    output [1:0] s_axi_bresp, s_axi_rresp,
    output [31:0] s_axi_rdata
);
  wire [CHIPS-1:0] cke, cs_n, ras_n, cas_n, we_n, dq_oe;
  wire [2*CHIPS-1:0] dqm, ba;
  wire [13*CHIPS-1:0] a;
  wire [16*CHIPS-1:0] dq_o, dq_i;

  voxmem memory (
      .aclk(aclk), .aresetn(aresetn),
      .s_axis_request_tdata(s_axis_request_tdata), .s_axis_request_tlast(s_axis_request_tlast),
      .s_axis_request_tvalid(s_axis_request_tvalid), .s_axis_request_tready(s_axis_request_tready),
      .s_axis_write_tdata(s_axis_write_tdata),
      .s_axis_write_tvalid(s_axis_write_tvalid), .s_axis_write_tready(s_axis_write_tready),
      .m_axis_response_tdata(m_axis_response_tdata), .m_axis_response_tlast(m_axis_response_tlast),
      .m_axis_response_tvalid(m_axis_response_tvalid), .m_axis_response_tready(m_axis_response_tready),
      .s_axi_awaddr(s_axi_awaddr), .s_axi_awprot(s_axi_awprot),
      .s_axi_awvalid(s_axi_awvalid), .s_axi_awready(s_axi_awready),
      .s_axi_wdata(s_axi_wdata), .s_axi_wstrb(s_axi_wstrb),
      .s_axi_wvalid(s_axi_wvalid), .s_axi_wready(s_axi_wready),
      .s_axi_bresp(s_axi_bresp), .s_axi_bvalid(s_axi_bvalid), .s_axi_bready(s_axi_bready),
      .s_axi_araddr(s_axi_araddr), .s_axi_arprot(s_axi_arprot),
      .s_axi_arvalid(s_axi_arvalid), .s_axi_arready(s_axi_arready),
      .s_axi_rdata(s_axi_rdata), .s_axi_rresp(s_axi_rresp),
      .s_axi_rvalid(s_axi_rvalid), .s_axi_rready(s_axi_rready),
      .sdram_cke(cke), .sdram_cs_n(cs_n), .sdram_ras_n(ras_n), .sdram_cas_n(cas_n), .sdram_we_n(we_n),
      .sdram_dqm(dqm), .sdram_ba(ba), .sdram_a(a),
      .sdram_dq_o(dq_o), .sdram_dq_oe(dq_oe), .sdram_dq_i(dq_i)
  );

  voxmem_sdrams #(.CHIPS(CHIPS), .BANKS(BANKS), .COLUMNS(COLUMNS), .IMAGE(IMAGE), .KEEP(KEEP)) sdrams (
      .clk(aclk), .cke(cke), .cs_n(cs_n), .ras_n(ras_n), .cas_n(cas_n), .we_n(we_n),
      .dqm(dqm), .ba(ba), .a(a), .d(dq_o), .q(dq_i)
  );
endmodule
